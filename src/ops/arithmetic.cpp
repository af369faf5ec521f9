// Arithmetic, comparisons and logic.

#include "ops/arithmetic.hpp"

#include <cmath>

#include "ops/family.hpp"
#include "ops/reductions.hpp"
#include "ops/small_numbers.hpp"

namespace rabbet::ops {

Value power(Value x, double exponent) {
  if (std::abs(exponent) > 8 || std::fmod(exponent, 0.5) != 0) return apply(Op::Pow, x, exponent);
  if (exponent < 0) return 1 / power(x, -exponent);
  if (exponent == 0) return x.builder().literal(1, x.dtype(), x.shape());
  if (exponent == 0.5) return sqrt(x);
  if (exponent == 1) return x;
  return std::fmod(exponent, 2) == 0 ? square(power(x, exponent / 2)) : power(x, exponent - 1) * x;
}

Value scaled(Value x, double factor) { return factor == 1 ? x : x * factor; }

namespace {

template <Op operation>
Value unary(Operation& op) {
  return apply(operation, op.input(0));
}

template <Op operation, int first = 0>
Value binary(Operation& op) {
  return apply(operation, op.input(first), op.input(1 - first));
}

/// In the arithmetic dtype.
Value combine_inputs(Operation& op, Op operation) {
  const Values inputs = op.inputs();
  Value result = widened(inputs.front());
  for (const Value next : std::span(inputs).subspan(1)) {
    require_same_dtype(inputs.front(), next);
    result = apply(operation, result, widened(next));
  }
  return result;
}

template <Op operation>
Value variadic(Operation& op) {
  return cast(combine_inputs(op, operation), op.input(0).dtype());
}

Value lower_mean(Operation& op) {
  return cast(combine_inputs(op, Op::Add) / op.inputs().size(), op.input(0).dtype());
}

Value lower_log(Operation& op) { return accurate_log(op.input(0)); }

Value lower_reciprocal(Operation& op) { return 1 / op.float_input(0); }

Value lower_sign(Operation& op) {
  const Value x = op.input(0);
  return where(x > 0, 1, where(x < 0, -1, x));
}

Value lower_mod(Operation& op) {
  const Value divisor = op.input(1);
  // Any integer is a multiple of -1, and the lowest one cannot be divided by it.
  const Value safe = is_signed_integer(divisor.dtype()) ? where(equal(divisor, -1), 1, divisor) : divisor;
  const Value remainder = apply(Op::Rem, op.input(0), safe);
  if (op.flag("fmod")) return remainder;
  const Value floored = where((remainder < 0) ^ (divisor < 0), remainder + divisor, remainder);
  return where(equal(remainder, 0), where(divisor < 0, -0.0, op.builder().literal(0, divisor.dtype())),
               floored);
}

/// By squaring, so that it is exact. Past the 63rd power only 0, 1 and -1 fit, for which the parity decides.
Value integer_power(Value base, Value exponent) {
  const Value magnitude = minimum(abs(exponent), 62 + (exponent & 1));
  Value result = base.builder().literal(1, base.dtype());
  Value factor = base;
  for (int bit = 1; bit < 64; bit *= 2, factor = square(factor))
    result = where(equal(magnitude & bit, 0), result, result * factor);
  return where((exponent < 0) & (abs(base) > 1), 0, result);
}

Value lower_pow(Operation& op) {
  const Value base = op.input(0);
  const Value exponent = op.input(1);
  if (is_integer(base.dtype()) && is_integer(exponent.dtype()))
    return integer_power(base, cast(exponent, DType::I64));
  const Value x = as_floats(base);
  const Value y = cast(exponent, x.dtype());
  const auto known = literal_of(y);
  const Value result = known ? power(x, std::get<double>(*known)) : apply(Op::Pow, x, y);
  return cast(broadcast_to(result, ir::broadcast_shapes(op.assumptions(), x.shape(), y.shape())),
              base.dtype());
}

Value lower_clip(Operation& op) {
  Value x = op.input(0);
  if (op.opset() < 11) {
    constexpr float largest = std::numeric_limits<float>::max();
    return clip(x, op.real("min", -largest), op.real("max", largest));
  }
  if (const Value low = op.optional_input(1)) x = maximum(x, as_scalar(low));
  if (const Value high = op.optional_input(2)) x = minimum(x, as_scalar(high));
  return x;
}

Value lower_bit_shift(Operation& op) {
  op.attribute<std::string>("direction");
  return op.choice("direction", {"LEFT", "RIGHT"}) == "LEFT" ? binary<Op::ShiftLeft>(op)
                                                             : binary<Op::ShiftRight>(op);
}

Value floats_of_any_width(Operation& op) {
  return is_small_float(op.input(0).dtype()) ? expanded(op.input(0)) : op.float_input(0);
}

Value lower_is_nan(Operation& op) { return is_nan(floats_of_any_width(op)); }

Value lower_is_inf(Operation& op) {
  const Value x = floats_of_any_width(op);
  return (equal(x, HUGE_VAL) & op.flag("detect_positive", true)) |
         (equal(x, -HUGE_VAL) & op.flag("detect_negative", true));
}

Value lower_where(Operation& op) { return where(op.input(0), op.input(1), op.input(2)); }

constexpr auto operators = std::to_array<Operator>({
    {"Abs", 1, unary<Op::Abs>},
    {"Acos", 7, unary<Op::Acos>},
    {"Acosh", 9, unary<Op::Acosh>},
    {"Add", 1, binary<Op::Add>},
    {"And", 1, binary<Op::And>},
    {"Asin", 7, unary<Op::Asin>},
    {"Asinh", 9, unary<Op::Asinh>},
    {"Atan", 7, unary<Op::Atan>},
    {"Atanh", 9, unary<Op::Atanh>},
    {"BitShift", 11, lower_bit_shift},
    {"BitwiseAnd", 18, binary<Op::And>},
    {"BitwiseNot", 18, unary<Op::Not>},
    {"BitwiseOr", 18, binary<Op::Or>},
    {"BitwiseXor", 18, binary<Op::Xor>},
    {"Ceil", 1, unary<Op::Ceil>},
    {"Clip", 1, lower_clip},
    {"Cos", 7, unary<Op::Cos>},
    {"Cosh", 9, unary<Op::Cosh>},
    {"Div", 1, binary<Op::Div>},
    {"Equal", 1, binary<Op::Equal>},
    {"Erf", 9, unary<Op::Erf>},
    {"Exp", 1, unary<Op::Exp>},
    {"Expm1", 29, unary<Op::Expm1>},
    {"Floor", 1, unary<Op::Floor>},
    {"Greater", 1, binary<Op::Less, 1>},
    {"GreaterOrEqual", 12, binary<Op::LessEqual, 1>},
    {"IsInf", 10, lower_is_inf},
    {"IsNaN", 9, lower_is_nan},
    {"Less", 1, binary<Op::Less>},
    {"LessOrEqual", 12, binary<Op::LessEqual>},
    {"Log", 1, lower_log},
    {"Log1p", 29, unary<Op::Log1p>},
    {"Max", 1, variadic<Op::Max>},
    {"Mean", 1, lower_mean},
    {"Min", 1, variadic<Op::Min>},
    {"Mod", 10, lower_mod},
    {"Mul", 1, binary<Op::Mul>},
    {"Neg", 1, unary<Op::Neg>},
    {"Not", 1, unary<Op::Not>},
    {"Or", 1, binary<Op::Or>},
    {"Pow", 1, lower_pow},
    {"Reciprocal", 1, lower_reciprocal},
    {"Round", 11, unary<Op::Round>},
    {"Sign", 9, lower_sign},
    {"Sin", 7, unary<Op::Sin>},
    {"Sinh", 9, unary<Op::Sinh>},
    {"Sqrt", 1, unary<Op::Sqrt>},
    {"Sub", 1, binary<Op::Sub>},
    {"Sum", 1, variadic<Op::Add>},
    {"Tan", 7, unary<Op::Tan>},
    {"Tanh", 1, unary<Op::Tanh>},
    {"Where", 9, lower_where},
    {"Xor", 1, binary<Op::Xor>},
});

}  // namespace

Family arithmetic_operators() { return operators; }

}  // namespace rabbet::ops
