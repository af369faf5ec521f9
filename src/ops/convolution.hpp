#pragma once

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// The convolution that the node's attributes describe, without a bias, in the arithmetic dtype of x.
Value convolve(Operation& op, Value x, Value weights);

}  // namespace rabbet::ops
