#include "ir/scalar.hpp"

#include <bit>
#include <cmath>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ir/number.hpp"

namespace rabbet::ir {
namespace {

std::optional<Number> to_number(const Scalar& scalar) {
  if (const auto* real = std::get_if<double>(&scalar)) return *real;
  const auto* integer = std::get_if<Expr>(&scalar);
  if (integer != nullptr && integer->constant()) return integer->constant_term();
  return std::nullopt;
}

bool expect_within(Assumptions& assumptions, const Expr& value, Interval range) {
  return range.contains(value.range()) || assumptions.expect(value >= range.low && value <= range.high);
}

Expr truncated_quotient(const Expr& a, const Expr& divisor) {
  return select(a >= 0, floor_div(a, divisor), -floor_div(-a, divisor));
}

std::optional<Expr> on_integers(Assumptions& assumptions, Op op, DType from, DType to, const Expr& a,
                                const Expr& b) {
  const bool logical = from == DType::Bool;
  switch (op) {
    case Op::Cast: return to == DType::Bool ? ne(a, 0) : a;
    case Op::Neg: return -a;
    case Op::Abs: return max(a, -a);
    case Op::Not: return logical ? !a : -a - 1;
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div:
    case Op::Rem: {
      if (!assumptions.expect(b > 0)) return std::nullopt;
      // Guarding the sign keeps the sizes simple, and they are hardly ever negative.
      if (assumptions.expect(a >= 0)) return op == Op::Div ? floor_div(a, b) : floor_mod(a, b);
      return op == Op::Div ? -floor_div(-a, b) : -floor_mod(-a, b);
    }
    case Op::Min: return min(a, b);
    case Op::Max: return max(a, b);
    case Op::And: return logical ? std::optional(a && b) : std::nullopt;
    case Op::Or: return logical ? std::optional(a || b) : std::nullopt;
    case Op::Xor: return logical ? std::optional(ne(a, b)) : std::nullopt;
    case Op::Equal: return eq(a, b);
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    default: return std::nullopt;
  }
}

bool is_exact(const Ratio& ratio) {
  return std::has_single_bit(static_cast<std::uint64_t>(ratio.denominator));
}

std::optional<Ratio> to_ratio(const Scalar& scalar) {
  constexpr std::int64_t finest = 1 << 10;
  if (const auto* ratio = std::get_if<Ratio>(&scalar)) return *ratio;
  if (const auto* integer = std::get_if<Expr>(&scalar)) return Ratio{*integer};
  const double scaled = std::get<double>(scalar) * finest;
  if (std::abs(scaled) > 0x1p40 || scaled != std::floor(scaled)) return std::nullopt;
  const std::int64_t common = std::gcd(static_cast<std::int64_t>(scaled), finest);
  return Ratio{static_cast<std::int64_t>(scaled) / common, finest / common};
}

/// A ratio whose denominator is no power of two has been rounded. While its numerator fits the significand,
/// that cannot carry it across an integer, so it may still be floored; but no more arithmetic is done on it.
std::optional<Scalar> on_ratios(Op op, DType to, const Ratio& a, const Ratio& b) {
  if (op == Op::Floor) return Ratio{floor_div(a.numerator, a.denominator)};
  if (op == Op::Ceil) return Ratio{ceil_div(a.numerator, a.denominator)};
  if (op == Op::Cast && is_integer(to)) return truncated_quotient(a.numerator, a.denominator);
  if (!is_exact(a) || !is_exact(b) || std::max(a.denominator, b.denominator) > (1 << 20)) return std::nullopt;
  const Expr left = a.numerator * b.denominator;
  const Expr right = b.numerator * a.denominator;
  const std::int64_t common = a.denominator * b.denominator;
  switch (op) {
    case Op::Cast: return is_float(to) ? Scalar(a) : ne(a.numerator, 0);
    case Op::Neg: return Ratio{-a.numerator, a.denominator};
    case Op::Add: return Ratio{left + right, common};
    case Op::Sub: return Ratio{left - right, common};
    case Op::Mul: return Ratio{a.numerator * b.numerator, common};
    case Op::Min: return Ratio{min(left, right), common};
    case Op::Max: return Ratio{max(left, right), common};
    case Op::Equal: return eq(left, right);
    case Op::Less: return left < right;
    case Op::LessEqual: return left <= right;
    case Op::Div:
      if (right.constant().value_or(0) <= 0) return std::nullopt;
      return Ratio{left, right.constant_term()};
    default: return std::nullopt;
  }
}

bool fits(Assumptions& assumptions, const Scalar& scalar, DType dtype) {
  if (const auto* integer = std::get_if<Expr>(&scalar))
    return expect_within(assumptions, *integer, range_of(dtype));
  constexpr Interval significand{-(1 << 24), 1 << 24};
  return size_of(dtype) >= 4 && expect_within(assumptions, std::get<Ratio>(scalar).numerator, significand);
}

}  // namespace

Scalar to_scalar(const Number& number) {
  if (const auto* integer = std::get_if<std::int64_t>(&number)) return Expr(*integer);
  return std::get<double>(number);
}

std::optional<Scalar> apply_to_scalars(Assumptions& assumptions, Op op, DType from, DType to,
                                       std::span<const Scalar> operands) {
  // A condition on sizes, as in "is this size -1?", rarely goes both ways; guarding it keeps the result
  // simple.
  if (op == Op::Select) return operands[assumptions.expect(std::get<Expr>(operands[0])) ? 1 : 2];

  const auto first = to_number(operands.front());
  const auto last = to_number(operands.back());
  if (first && last) {
    const std::array numbers{*first, *last};
    const auto result = fold(op, from, to, std::span(numbers).first(operands.size()));
    return result ? std::optional(to_scalar(*result)) : std::nullopt;
  }
  if (from == DType::U64) return std::nullopt;

  std::optional<Scalar> result;
  if (is_float(from) || is_float(to)) {
    const auto a = to_ratio(operands.front());
    const auto b = to_ratio(operands.back());
    if (a && b) result = on_ratios(op, to, *a, *b);
  } else {
    result = on_integers(assumptions, op, from, to, std::get<Expr>(operands.front()),
                         std::get<Expr>(operands.back()));
  }
  return result && fits(assumptions, *result, to) ? result : std::nullopt;
}

}  // namespace rabbet::ir
