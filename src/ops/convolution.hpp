#pragma once

#include "ops/windows.hpp"

namespace rabbet::ops {

/// The spatial sizes of the weights, which the attribute kernel_shape may repeat.
Shape kernel_of_weights(Operation& op, Value x, Value weights);

/// Without a bias, in the arithmetic dtype of x.
Value convolve(Value x, Value weights, const Expr& groups, const Windows& windows);
/// The convolution that the node's attributes describe.
Value convolve(Operation& op, Value x, Value weights);

/// y plus a bias for each channel, if there is one.
Value with_bias(Value y, Value bias);

}  // namespace rabbet::ops
