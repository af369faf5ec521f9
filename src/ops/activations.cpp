#include "ops/activations.hpp"

#include <numbers>

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {

Value sigmoid(Value x) { return 1 / (1 + exp(-x)); }
Value hard_sigmoid(Value x, double alpha, double beta) { return clip(x * alpha + beta, 0, 1); }
Value swish(Value x, double alpha) { return x * sigmoid(scaled(x, alpha)); }
Value leaky_relu(Value x, double alpha) { return where(x < 0, x * alpha, x); }
Value thresholded_relu(Value x, double alpha) { return where(x > alpha, x, 0); }
Value elu(Value x, double alpha) { return where(x < 0, scaled(exp(x) - 1, alpha), x); }
Value softplus(Value x) { return maximum(x, 0) + apply(Op::Log1p, exp(-abs(x))); }
Value softsign(Value x) { return x / (1 + abs(x)); }

namespace {

/// An operator on floats, computed in their arithmetic dtype.
template <Value (*function)(Operation&, Value)>
Value on_floats(Operation& op) {
  const Value x = op.float_input(0);
  return cast(function(op, widened(x)), x.dtype());
}

template <Value (*function)(Value)>
Value without_attributes(Operation&, Value x) {
  return function(x);
}

Value exact_gelu(Value x) { return x * 0.5 * (1 + apply(Op::Erf, x * (std::numbers::sqrt2 / 2))); }

Value tanh_gelu(Value x) {
  constexpr double root_of_two_over_pi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * 0.5 * (1 + tanh((x + power(x, 3) * 0.044715) * root_of_two_over_pi));
}

Value mish(Value x) { return x * tanh(softplus(x)); }
Value hard_swish(Value x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); }

Value lower_relu(Operation& op) { return maximum(op.input(0), 0); }
Value lower_leaky_relu(Operation& op, Value x) { return leaky_relu(x, op.real("alpha", 0.01F)); }
Value lower_thresholded_relu(Operation& op, Value x) { return thresholded_relu(x, op.real("alpha", 1)); }
Value lower_elu(Operation& op, Value x) { return elu(x, op.real("alpha", 1)); }
Value lower_swish(Operation& op, Value x) { return swish(x, op.real("alpha", 1)); }

Value lower_hard_sigmoid(Operation& op, Value x) {
  return hard_sigmoid(x, op.real("alpha", 0.2F), op.real("beta", 0.5F));
}

Value lower_selu(Operation& op, Value x) {
  return elu(x, op.real("alpha", 1.67326319F)) * op.real("gamma", 1.05070102F);
}

Value lower_celu(Operation& op, Value x) {
  const double alpha = op.real("alpha", 1);
  return where(x < 0, (exp(x / alpha) - 1) * alpha, x);
}

Value lower_gelu(Operation& op, Value x) {
  return op.choice("approximate", {"none", "tanh"}) == "tanh" ? tanh_gelu(x) : exact_gelu(x);
}

Value lower_prelu(Operation& op) {
  const Value x = op.input(0);
  return where(x < 0, x * broadcast_to(op.input(1), x.shape()), x);
}

Value lower_shrink(Operation& op) {
  const Value input = op.input(0);
  const Value x = as_floats(input);
  const double bias = op.real("bias", 0);
  const double threshold = op.real("lambd", 0.5F);
  return cast(where(x < -threshold, x + bias, where(x > threshold, x - bias, 0)), input.dtype());
}

/// The activation of the first input, times the second.
template <Value (*activation)(Operation&, Value)>
Value gated(Operation& op, Value gate) {
  return activation(op, gate) * with_shape(widened(op.input(1)), gate.shape(), "B");
}

/// The activation of the first input plus the second, if there is one.
template <Value (*activation)(Value)>
Value biased(Operation& op, Value x) {
  return activation(plus_bias(x, op.optional_input(1)));
}

Value lower_quick_gelu(Operation& op, Value x) { return swish(x, op.real("alpha", 1.702F)); }

constexpr auto operators = std::to_array<Operator>({
    {"Celu", 12, on_floats<lower_celu>},
    {"Elu", 1, on_floats<lower_elu>},
    {"GeGLU", 29, on_floats<gated<lower_gelu>>},
    {"Gelu", 20, on_floats<lower_gelu>},
    {"HardSigmoid", 1, on_floats<lower_hard_sigmoid>},
    {"HardSwish", 14, on_floats<without_attributes<hard_swish>>},
    {"LeakyRelu", 1, on_floats<lower_leaky_relu>},
    {"Mish", 18, on_floats<without_attributes<mish>>},
    {"PRelu", 7, lower_prelu},
    {"Relu", 1, lower_relu},
    {"Selu", 6, on_floats<lower_selu>},
    {"Shrink", 9, lower_shrink},
    {"Sigmoid", 1, on_floats<without_attributes<sigmoid>>},
    {"Softplus", 1, on_floats<without_attributes<softplus>>},
    {"Softsign", 1, on_floats<without_attributes<softsign>>},
    {"SwiGLU", 28, on_floats<gated<lower_swish>>},
    {"Swish", 24, on_floats<lower_swish>},
    {"ThresholdedRelu", 10, on_floats<lower_thresholded_relu>},
    {"BiasGelu", 1, on_floats<biased<exact_gelu>>, microsoft},
    {"FastGelu", 1, on_floats<biased<tanh_gelu>>, microsoft},
    {"Gelu", 1, on_floats<without_attributes<exact_gelu>>, microsoft},
    {"QuickGelu", 1, on_floats<lower_quick_gelu>, microsoft},
});

}  // namespace

Family activation_operators() { return operators; }

}  // namespace rabbet::ops
