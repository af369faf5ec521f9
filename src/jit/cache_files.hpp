#pragma once

// The disk cache as files: a folder for each model, in which each file is its contents and then a checksum.

#include <filesystem>
#include <memory>
#include <optional>

#include "base/digest.hpp"
#include "base/mapped_file.hpp"

namespace rabbet::jit {

/// Starts the name of a file that is being written.
inline constexpr const char* draft_prefix = "draft-";

struct CacheFile {
  std::shared_ptr<const MappedFile> file;
  std::span<const std::byte> contents;
};

/// Whether nobody but this user and root can have put something there. What does not exist yet is private.
bool is_private(const std::filesystem::path& path);

/// The contents, unless the file is missing, damaged, under another name than it was written with, or not
/// private.
std::optional<CacheFile> read_cache_file(const std::filesystem::path& path);

/// Writes the whole file under another name, and then renames it, so a reader sees all of it or nothing.
/// Throws std::system_error.
void write_cache_file(const std::filesystem::path& path, std::span<const std::byte> contents);

}  // namespace rabbet::jit
