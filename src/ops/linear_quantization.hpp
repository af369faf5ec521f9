#pragma once

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// The numbers (codes - zero_point) * scale, where a zero point that is left out is 0.
struct Quantized {
  Value codes;
  Value scale;
  Value zero_point;
};

/// As uint8, over the range from the least to the greatest element, which is widened to include 0.
Quantized quantize_dynamically(Value x);

/// The nearest even code to steps + zero_point, in the integer dtype of the zero point. It saturates.
Value to_codes(Value steps, Value zero_point);

/// codes - zero_point, as int32.
Value centred(Value codes, Value zero_point);

/// A scale or a zero point, ready to be broadcast to x: one number, or one for each position on an axis.
Value per_tensor_or_axis(Value parameter, Value x, std::int64_t axis);

}  // namespace rabbet::ops
