#pragma once

#include "ops/linear_quantization.hpp"

namespace rabbet::ops {

/// The product as floats. The sums are exact. A scale or a zero point is one number, or one for each row of
/// the left factor or each column of the right one.
Value matmul(const Quantized& a, const Quantized& b);

}  // namespace rabbet::ops
