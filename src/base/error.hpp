#pragma once

#include <fmt/core.h>

#include <source_location>

#include "rabbet/error.hpp"

namespace rabbet {

[[noreturn]] void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw_error(kind, format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void invalid_model(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(ErrorKind::InvalidModel, format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void invalid_input(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(ErrorKind::InvalidInput, format, fmt::make_format_args(args...));
}

/// The message completes "unsupported: ...".
template <class... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(ErrorKind::Unsupported, format, fmt::make_format_args(args...));
}

/// Reports a bug in Rabbet, as opposed to a user's mistake.
[[noreturn]] void bug(std::string_view what, std::source_location where = std::source_location::current());

inline void ensure(bool invariant, std::string_view what,
                   std::source_location where = std::source_location::current()) {
  if (!invariant) bug(what, where);
}

}  // namespace rabbet
