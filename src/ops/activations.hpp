#pragma once

// The activations that also occur inside other operators. They compute in the dtype of x.

#include "ir/builder.hpp"

namespace rabbet::ops {

ir::Value sigmoid(ir::Value x);
ir::Value hard_sigmoid(ir::Value x, double alpha, double beta);
ir::Value swish(ir::Value x, double alpha);
ir::Value leaky_relu(ir::Value x, double alpha);
ir::Value thresholded_relu(ir::Value x, double alpha);
ir::Value elu(ir::Value x, double alpha);
ir::Value softplus(ir::Value x);
ir::Value softsign(ir::Value x);

}  // namespace rabbet::ops
