#include "cli/write_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/error.hpp"

namespace rabbet::cli {

void write_file(const std::filesystem::path& path, std::string_view contents) {
  // Renaming would put a file in the place of a pipe, a device, or a link such as /dev/stdout.
  std::error_code absent;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, absent);
  const bool in_place = exists(status) && !is_regular_file(status);
  const std::string draft = in_place ? path.string() : fmt::format("{}.{}.part", path.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << contents;
  file.close();
  if (file && (in_place || std::rename(draft.c_str(), path.c_str()) == 0)) return;
  const std::error_code error(errno, std::generic_category());
  if (!in_place) unlink(draft.c_str());
  invalid_input("{}: cannot write the file: {}", path.string(), error.message());
}

}  // namespace rabbet::cli
