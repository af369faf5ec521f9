#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <span>

namespace rabbet {

/// A regular file, mapped read-only.
class MappedFile {
 public:
  /// Throws std::system_error with the system's reason.
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }
  const std::filesystem::path& path() const { return path_; }
  /// As it was when the file was opened.
  const struct stat& status() const { return status_; }

  /// Whether the file was written in place since, which changes the mapped bytes. Deleting it, or renaming
  /// another over it, does not.
  bool was_overwritten() const;

  /// Takes the pages that lie within `part` out of this process's memory. They come back if read again.
  void release(std::span<const std::byte> part) const;

 private:
  std::filesystem::path path_;
  struct stat status_{};
  std::span<const std::byte> bytes_;
};

}  // namespace rabbet
