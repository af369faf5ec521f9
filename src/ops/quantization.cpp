#include "ops/quantization.hpp"

#include "ops/arithmetic.hpp"
#include "ops/convolution.hpp"
#include "ops/family.hpp"
#include "ops/products.hpp"

namespace rabbet::ops {
namespace {

/// Rounds to the nearest even code, and saturates as a cast does.
Value to_codes(Value steps, Value zero_point) {
  const Value rounded = widened(round(steps));
  return cast(rounded + cast(zero_point, rounded.dtype()), zero_point.dtype());
}

Value centred(Value codes, Value zero_point) {
  if (!is_integer(codes.dtype())) invalid_input("expected integer codes, not {}", name_of(codes.dtype()));
  const Value wide = cast(codes, DType::I32);
  if (!zero_point) return wide;
  require_same_dtype(codes, zero_point);
  return wide - broadcast_to(cast(zero_point, DType::I32), codes.shape());
}

/// A scale or a zero point, ready to be broadcast to x: one number, or one for each position on an axis.
Value per_tensor_or_axis(Value parameter, Value x, std::int64_t axis) {
  if (!parameter || parameter.rank() > 1) return parameter;
  if (parameter.rank() == 0 || x.assumptions().expect(eq(parameter.size(0), 1))) return as_scalar(parameter);
  return along_axis(parameter, x, checked_axis(axis, x.rank()), "a scale or a zero point");
}

Value integer_matmul(const Quantized& a, const Quantized& b) {
  return matmul(centred(a.codes, per_tensor_or_axis(a.zero_point, a.codes, -2)),
                centred(b.codes, per_tensor_or_axis(b.zero_point, b.codes, -1)));
}

}  // namespace

Quantized quantize_dynamically(Value x) {
  const Value low = minimum(reduce(Op::Min, x, count_to(x.rank())), 0);
  const Value high = maximum(reduce(Op::Max, x, count_to(x.rank())), 0);
  const Value scale = where(equal(low, high), 1, (high - low) / 255);
  const Value zero_point = cast(round(-low / scale), DType::U8);
  return {to_codes(x / scale, zero_point), scale, zero_point};
}

Value matmul(const Quantized& a, const Quantized& b) {
  const Value sums = cast(integer_matmul(a, b), DType::F32);
  const Value scale = cast(per_tensor_or_axis(a.scale, sums, -2), DType::F32) *
                      cast(per_tensor_or_axis(b.scale, sums, -1), DType::F32);
  return sums * broadcast_to(scale, sums.shape());
}

namespace {

/// An input of QuantizeLinear or DequantizeLinear, spread over the axis or the blocks that the node states.
Value spread_over(Operation& op, Value x, Value parameter) {
  const std::int64_t axis = op.integer("axis", 1);
  if (!parameter) return parameter;
  if (op.integer("block_size", 0) == 0) {
    op.require(parameter.rank() <= 1, "a scale or a zero point of shape {} needs a block size",
               parameter.shape());
    return per_tensor_or_axis(parameter, x, axis);
  }
  const int blocked = checked_axis(axis, x.rank());
  const Expr block = op.positive("block_size");
  const Shape blocks = with_axis_replaced(x.shape(), blocked, {ceil_div(x.size(blocked), block)});
  std::vector<Expr> index = indices_of(x.shape());
  index[blocked] = floor_div(index[blocked], block);
  return view(with_shape(parameter, blocks, "a scale or a zero point"), x.shape(), index);
}

Value lower_quantize_linear(Operation& op) {
  const Value x = op.input(0);
  const Value scale = spread_over(op, x, op.input(1));
  const DType precision =
      op.dtype("precision").value_or(is_float(scale.dtype()) ? scale.dtype() : DType::F64);
  const Value zero_point = spread_over(op, x, op.optional_input(2));
  const DType dtype = op.dtype("output_dtype").value_or(zero_point ? zero_point.dtype() : DType::U8);
  op.require(is_integer(dtype) && (!zero_point || zero_point.dtype() == dtype),
             "cannot quantise to {} with this zero point", name_of(dtype));
  op.ignore("saturate");  // It concerns only the float8 types.
  return to_codes(cast(x, precision) / cast(scale, precision),
                  zero_point ? zero_point : op.builder().literal(0, dtype));
}

Value lower_dequantize_linear(Operation& op) {
  const Value codes = op.input(0);
  const Value scale = widened(spread_over(op, codes, op.float_input(1)));
  const Value steps = centred(codes, spread_over(op, codes, op.optional_input(2)));
  return cast(cast(steps, scale.dtype()) * scale, op.dtype("output_dtype").value_or(op.input(1).dtype()));
}

Values lower_dynamic_quantize_linear(Operation& op) {
  const auto [codes, scale, zero_point] = quantize_dynamically(op.float_input(0));
  return {codes, scale, zero_point};
}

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
    {"DequantizeLinear", 10, lower_dequantize_linear},
    {"DynamicQuantizeLinear", 11, lower_dynamic_quantize_linear},
    {"MatMulInteger", 10, lower_mat_mul_integer},
    {"QLinearConv", 10, lower_q_linear_conv},
    {"QLinearMatMul", 10, lower_q_linear_mat_mul},
    {"QuantizeLinear", 10, lower_quantize_linear},
    {"DynamicQuantizeMatMul", 1, lower_dynamic_quantize_mat_mul, microsoft},
    {"MatMulIntegerToFloat", 1, lower_mat_mul_integer_to_float, microsoft},
});

}  // namespace

Family quantization_operators() { return operators; }

}  // namespace rabbet::ops
