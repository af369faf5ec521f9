#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace rabbet::cli {

using Json = nlohmann::ordered_json;

/// Names and paths need not be UTF-8. Bytes that are not come out as U+FFFD.
inline void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace rabbet::cli
