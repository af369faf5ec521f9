// From floats to codes and back, by a scale and a zero point.

#include "ops/linear_quantization.hpp"

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"
#include "ops/small_numbers.hpp"

namespace rabbet::ops {

Value to_codes(Value steps, Value zero_point) {
  const Value rounded = widened(round(steps));
  const Value codes = rounded + cast(expanded(zero_point), rounded.dtype());
  return converted(saturated(codes, zero_point.dtype()), zero_point.dtype());
}

Value centred(Value codes, Value zero_point) {
  if (is_small_float(codes.dtype())) unsupported("codes of {}", name_of(codes.dtype()));
  if (!is_integer(expanded(codes).dtype()))
    invalid_input("expected integer codes, not {}", name_of(codes.dtype()));
  const Value wide = converted(codes, DType::I32);
  if (!zero_point) return wide;
  require_same_dtype(codes, zero_point);
  return wide - broadcast_to(converted(zero_point, DType::I32), codes.shape());
}

Value per_tensor_or_axis(Value parameter, Value x, std::int64_t axis) {
  if (!parameter || parameter.rank() > 1) return parameter;
  if (parameter.rank() == 0 || x.assumptions().expect(eq(parameter.size(0), 1))) return as_scalar(parameter);
  return along_axis(parameter, x, checked_axis(axis, x.rank()), "a scale or a zero point");
}

Quantized quantize_dynamically(Value x) {
  const Value low = minimum(reduce(Op::Min, x, count_to(x.rank())), 0);
  const Value high = maximum(reduce(Op::Max, x, count_to(x.rank())), 0);
  const Value scale = where(equal(low, high), 1, (high - low) / 255);
  const Value zero_point = cast(round(-low / scale), DType::U8);
  return {to_codes(x / scale, zero_point), scale, zero_point};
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
  const Value scale = spread_over(op, x, expanded(op.input(1)));
  const DType precision =
      op.dtype("precision").value_or(is_float(scale.dtype()) ? scale.dtype() : DType::F64);
  const Value zero_point = spread_over(op, x, op.optional_input(2));
  const DType dtype = op.dtype("output_dtype").value_or(zero_point ? zero_point.dtype() : DType::U8);
  op.require((is_integer(dtype) || is_small(dtype)) && (!zero_point || zero_point.dtype() == dtype),
             "cannot quantise to {} with this zero point", name_of(dtype));
  const Narrowing narrowing{.saturates = op.flag("saturate", true)};
  // The cast rounds the quotient to the precision, which a fused kernel would not.
  const Value steps = cast(widened(cast(x, precision)) / widened(cast(scale, precision)), precision);
  if (!is_small_float(dtype))
    return to_codes(steps, zero_point ? zero_point : op.builder().literal(0, dtype));
  const Value wide = widened(steps);
  return converted(zero_point ? wide + converted(zero_point, wide.dtype()) : wide, dtype, narrowing);
}

Value steps_of(Value codes, Value zero_point) {
  if (!is_small_float(codes.dtype())) return centred(codes, zero_point);
  if (!zero_point) return expanded(codes);
  require_same_dtype(codes, zero_point);
  return expanded(codes) - expanded(zero_point);
}

Value lower_dequantize_linear(Operation& op) {
  const Value codes = op.input(0);
  const Value scale = spread_over(op, codes, expanded(op.input(1)));
  if (!is_float(scale.dtype())) invalid_input("expected floats as the scale, not {}", name_of(scale.dtype()));
  const Value steps = steps_of(codes, spread_over(op, codes, op.optional_input(2)));
  return cast(cast(steps, arithmetic_dtype(scale.dtype())) * widened(scale),
              op.dtype("output_dtype").value_or(scale.dtype()));
}

Values lower_dynamic_quantize_linear(Operation& op) {
  const auto [codes, scale, zero_point] = quantize_dynamically(op.float_input(0));
  return {codes, scale, zero_point};
}

constexpr auto operators = std::to_array<Operator>({
    {"DequantizeLinear", 10, lower_dequantize_linear},
    {"DynamicQuantizeLinear", 11, lower_dynamic_quantize_linear},
    {"QuantizeLinear", 10, lower_quantize_linear},
});

}  // namespace

Family linear_quantization_operators() { return operators; }

}  // namespace rabbet::ops
