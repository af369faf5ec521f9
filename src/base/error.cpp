#include "base/error.hpp"

namespace rabbet {

void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  const std::string message = fmt::vformat(format, args);
  throw Error(kind, kind == ErrorKind::Unsupported ? "unsupported: " + message : message);
}

void bug(std::string_view what, std::source_location where) {
  const std::string_view path = where.file_name();
  fail(ErrorKind::Internal, "internal error, please report it: {} ({}:{})", what,
       path.substr(path.rfind('/') + 1), where.line());
}

}  // namespace rabbet
