#pragma once

#include "ops/operation.hpp"

namespace rabbet::ops {

/// Each phase of the result, a position modulo the stride, is a plain convolution with the taps that reach
/// it. So no zeros are put between the inputs, and none among the weights, where an infinity would meet them.
Value lower_conv_transpose(Operation& op);

}  // namespace rabbet::ops
