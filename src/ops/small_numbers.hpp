#pragma once

// Floats of 8 bits or fewer, and integers of 4 or 2. Kernels know them only as bytes, and these conversions
// are ordinary arithmetic on those bytes.

#include "ir/builder.hpp"

namespace rabbet::ops {

bool is_small(DType dtype);
bool is_small_float(DType dtype);

/// How a number becomes a small float.
struct Narrowing {
  enum class Exponent : std::uint8_t { Up, Down, Nearest };

  bool saturates = true;  ///< If not, what is too large becomes infinity, or NaN in a format that has none.
  Exponent exponent = Exponent::Up;  ///< For float8_e8m0fnu. The other formats round to the nearest even.
};

/// Small floats as float32, and small integers as 8-bit ones. Anything else stays as it is.
ir::Value expanded(ir::Value x);

/// A cast that also takes and gives small numbers. From an integer, a small one keeps the low bits.
ir::Value converted(ir::Value x, DType dtype, Narrowing narrowing = {});

/// Held within the range of `dtype`, if that is a small integer. For the others, a cast from floats does so.
ir::Value saturated(ir::Value x, DType dtype);

}  // namespace rabbet::ops
