#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace rabbet {

/// The variable's value, unless it is unset or empty.
inline std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Rabbet never sets one.
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace rabbet
