#include "ops/quantization.hpp"

#include "ops/convolution.hpp"
#include "ops/family.hpp"
#include "ops/products.hpp"

namespace rabbet::ops {
namespace {

Value integer_matmul(const Quantized& a, const Quantized& b) {
  return matmul(centred(a.codes, per_tensor_or_axis(a.zero_point, a.codes, -2)),
                centred(b.codes, per_tensor_or_axis(b.zero_point, b.codes, -1)));
}

}  // namespace

Value matmul(const Quantized& a, const Quantized& b) {
  const Value sums = cast(integer_matmul(a, b), DType::F32);
  const Value scale = cast(per_tensor_or_axis(a.scale, sums, -2), DType::F32) *
                      cast(per_tensor_or_axis(b.scale, sums, -1), DType::F32);
  return sums * broadcast_to(scale, sums.shape());
}

namespace {

Quantized quantized_input(Operation& op, int codes, int scale, int zero_point) {
  return {op.input(codes), op.float_input(scale), op.optional_input(zero_point)};
}

Value requantize(Operation& op, Value y) {
  return to_codes(y / cast(as_scalar(op.input(6)), y.dtype()), as_scalar(op.input(7)));
}

Value lower_mat_mul_integer(Operation& op) {
  return integer_matmul({.codes = op.input(0), .zero_point = op.optional_input(2)},
                        {.codes = op.input(1), .zero_point = op.optional_input(3)});
}

Value lower_q_linear_mat_mul(Operation& op) {
  return requantize(op, matmul(quantized_input(op, 0, 1, 2), quantized_input(op, 3, 4, 5)));
}

Value integer_convolution(Operation& op, const Quantized& x, const Quantized& weights) {
  return convolve(op, centred(x.codes, x.zero_point ? as_scalar(x.zero_point) : Value()),
                  centred(weights.codes, per_tensor_or_axis(weights.zero_point, weights.codes, 0)));
}

Value lower_conv_integer(Operation& op) {
  return integer_convolution(op, {.codes = op.input(0), .zero_point = op.optional_input(2)},
                             {.codes = op.input(1), .zero_point = op.optional_input(3)});
}

Value lower_q_linear_conv(Operation& op) {
  const Quantized x = quantized_input(op, 0, 1, 2);
  const Quantized weights = quantized_input(op, 3, 4, 5);
  const Value sums = cast(with_bias(integer_convolution(op, x, weights), op.optional_input(8)), DType::F32);
  const Value scale = as_scalar(x.scale) * per_tensor_or_axis(weights.scale, sums, 1);
  return requantize(op, sums * broadcast_to(scale, sums.shape()));
}

Value lower_mat_mul_integer_to_float(Operation& op) {
  const Value y = matmul(quantized_input(op, 0, 2, 4), quantized_input(op, 1, 3, 5));
  return cast(plus_bias(y, op.optional_input(6)), op.input(2).dtype());
}

Value lower_dynamic_quantize_mat_mul(Operation& op) {
  return plus_bias(matmul(quantize_dynamically(op.float_input(0)), quantized_input(op, 1, 2, 3)),
                   op.optional_input(4));
}

constexpr auto operators = std::to_array<Operator>({
    {"ConvInteger", 10, lower_conv_integer},
    {"MatMulInteger", 10, lower_mat_mul_integer},
    {"QLinearConv", 10, lower_q_linear_conv},
    {"QLinearMatMul", 10, lower_q_linear_mat_mul},
    {"DynamicQuantizeMatMul", 1, lower_dynamic_quantize_mat_mul, microsoft},
    {"MatMulIntegerToFloat", 1, lower_mat_mul_integer_to_float, microsoft},
});

}  // namespace

Family quantization_operators() { return operators; }

}  // namespace rabbet::ops
