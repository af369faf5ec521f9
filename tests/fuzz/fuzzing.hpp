#pragma once

// What the fuzz targets share. Each defines `fuzz`.

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <span>

#include "base/error.hpp"

namespace rabbet {

/// May refuse the bytes with an Error. A crash, a bug and any other exception are findings.
void fuzz(std::string_view bytes);

/// Removed when the process ends.
inline const std::filesystem::path& scratch_folder() {
  static const struct Folder {
    Folder() { create_directory(path); }
    ~Folder() { remove_all(path); }
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("rabbet-fuzz-{}", getpid());
  } folder;
  return folder.path;
}

/// The file is a new one, since an old one may still be mapped.
inline void put_file(const std::filesystem::path& path, std::string_view bytes) {
  remove_all(path);
  std::ofstream(path, std::ios::binary) << bytes;
  permissions(path, std::filesystem::perms::owner_all);
}

}  // namespace rabbet

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    rabbet::fuzz({data, size});
  } catch (const rabbet::Error& error) {
    if (error.kind() == rabbet::ErrorKind::Internal) throw;
  }
  return 0;
}
