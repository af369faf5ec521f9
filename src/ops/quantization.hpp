#pragma once

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// The numbers (codes - zero_point) * scale, where a zero point that is left out is 0. In a matrix product,
/// the two are each one number, or one for each row of the left factor or each column of the right one.
struct Quantized {
  Value codes;
  Value scale;
  Value zero_point;
};

/// As uint8, over the range from the least to the greatest element, which is widened to include 0.
Quantized quantize_dynamically(Value x);

/// The product as floats. The sums are exact.
Value matmul(const Quantized& a, const Quantized& b);

}  // namespace rabbet::ops
