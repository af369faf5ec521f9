#pragma once

// Tensors for inputs that come with no file.

#include <string_view>

#include "rabbet/tensor.hpp"

namespace rabbet::cli {

/// Floats are uniform in [0, 1], and the same on every run. Integers are 1, the one value that is valid as a
/// token, a mask, a segment, a length and a divisor alike.
Tensor made_up(DType dtype, const Dims& shape, std::size_t seed);

/// From numbers between commas: one for each element, or one for all.
Tensor filled(DType dtype, const Dims& shape, std::string_view numbers);

}  // namespace rabbet::cli
