#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace rabbet::cli {

using Json = nlohmann::ordered_json;

/// Names and paths need not be UTF-8. Bytes that are not come out as U+FFFD.
inline std::string to_text(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline void print_json(const Json& json) { fmt::print("{}\n", to_text(json)); }

}  // namespace rabbet::cli
