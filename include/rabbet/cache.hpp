#pragma once

// Looking after the disk cache. `folder` is as Options::cache_dir. All of it is safe while models use the
// cache.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rabbet/error.hpp"

namespace rabbet {

/// Rabbet prunes the cache to this size as it writes to it.
inline constexpr std::int64_t default_cache_bytes = std::int64_t{10} << 30;

/// What is cached for one model, target and build of Rabbet.
struct CachedModel {
  std::filesystem::path folder;
  std::string model;  ///< The path that it was first loaded from.
  std::string target;
  std::int64_t variants = 0;
  std::int64_t bytes = 0;
  std::chrono::system_clock::time_point last_used;
};

/// The most recently used come first.
RABBET_API std::vector<CachedModel> list_cache(const std::optional<std::filesystem::path>& folder = {});

/// The files that are damaged, or that other users can write to. Rabbet ignores them.
RABBET_API std::vector<std::filesystem::path> verify_cache(
    const std::optional<std::filesystem::path>& folder = {});

/// Removes the least recently used models until the rest fit, and returns them. It touches only Rabbet's
/// files.
RABBET_API std::vector<CachedModel> prune_cache(std::int64_t max_bytes,
                                                const std::optional<std::filesystem::path>& folder = {});

}  // namespace rabbet
