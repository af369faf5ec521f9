#pragma once

#include <optional>
#include <string_view>

#include "rabbet/tensor.hpp"

namespace rabbet::cli {

/// Reads a shape such as "2x3" or "2, 3,". Gives nothing if the text is no such list, or if the shape has too
/// many axes, or too many elements to count their bytes.
std::optional<Dims> parse_sizes(std::string_view text, char separator);

}  // namespace rabbet::cli
