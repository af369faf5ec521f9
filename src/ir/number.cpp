#include "ir/number.hpp"

#include <cmath>
#include <utility>

#include "base/dtype.hpp"
#include "base/error.hpp"
#include "shape/guard.hpp"

namespace rabbet::ir {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

FloatFormat format_of(DType dtype) {
  switch (dtype) {
    case DType::F16: return {5, 10};
    case DType::BF16: return {8, 7};
    case DType::F32: return {8, 23};
    default: return {11, 52};
  }
}

double round_to(double value, DType dtype) {
  if (!std::isfinite(value) || value == 0) return value;
  const FloatFormat format = format_of(dtype);
  const int last_place = std::max(std::ilogb(value), 1 - format.bias()) - format.fraction_bits;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::ilogb(rounded) > format.bias() ? std::copysign(infinity, value) : rounded;
}

std::int64_t wrap_to(std::int64_t value, DType dtype) {
  const std::int64_t unused_bits = 64 - (8 * size_of(dtype));
  if (is_signed_integer(dtype)) return (value << unused_bits) >> unused_bits;
  return static_cast<std::int64_t>((static_cast<std::uint64_t>(value) << unused_bits) >> unused_bits);
}

std::int64_t truncate_to(double value, DType dtype) {
  const Interval range = range_of(dtype);
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(range.low)) return range.low;
  if (dtype == DType::U64)
    return value >= 0x1p64 ? -1 : static_cast<std::int64_t>(static_cast<std::uint64_t>(value));
  return value >= static_cast<double>(range.high) ? range.high : static_cast<std::int64_t>(value);
}

template <class T>
std::optional<Number> fold_comparison(Op op, T a, T b) {
  if (op == Op::Equal) return std::int64_t{a == b};
  return std::int64_t{op == Op::Less ? a < b : a <= b};
}

std::optional<Number> fold_floats(Op op, double a, double b) {
  if (is_comparison(op)) return fold_comparison(op, a, b);
  switch (op) {
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Round: return std::nearbyint(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Rem: return std::fmod(a, b);
    case Op::Pow: return std::pow(a, b);
    case Op::Min: return std::isnan(a) || a < b ? a : b;
    case Op::Max: return std::isnan(a) || a > b ? a : b;
    default: return std::nullopt;
  }
}

/// T is int64 or uint64. Sums and products are done unsigned, where they wrap.
template <class T>
std::optional<Number> fold_integers(Op op, DType dtype, T a, T b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  const auto bits = [](auto value) { return static_cast<std::int64_t>(value); };
  if (is_comparison(op)) return fold_comparison(op, a, b);
  switch (op) {
    case Op::Neg: return bits(-x);
    case Op::Abs: return bits(std::cmp_less(a, 0) ? -x : x);
    case Op::Not: return bits(dtype == DType::Bool ? x ^ 1 : ~x);
    case Op::Add: return bits(x + y);
    case Op::Sub: return bits(x - y);
    case Op::Mul: return bits(x * y);
    case Op::Div:
    case Op::Rem:
      if (b == 0 || (bits(b) == -1 && bits(a) == Interval::minus_infinity)) return std::nullopt;
      return bits(op == Op::Div ? a / b : a % b);
    case Op::Min: return bits(std::min(a, b));
    case Op::Max: return bits(std::max(a, b));
    case Op::And: return bits(x & y);
    case Op::Or: return bits(x | y);
    case Op::Xor: return bits(x ^ y);
    case Op::ShiftLeft: return y < 64 ? bits(x << y) : 0;
    case Op::ShiftRight: return y < 64 ? bits(a >> y) : bits(a >> 63 >> 1);
    default: return std::nullopt;
  }
}

}  // namespace

Number convert(Number number, DType dtype) {
  const double real = std::visit([](auto value) { return static_cast<double>(value); }, number);
  if (is_float(dtype)) return round_to(real, dtype);
  if (dtype == DType::Bool) return std::int64_t{real != 0};
  if (dtype == DType::String && real != 0) invalid_input("expected a string, not the number {}", real);
  const auto* integer = std::get_if<std::int64_t>(&number);
  return integer != nullptr ? wrap_to(*integer, dtype) : truncate_to(real, dtype);
}

std::optional<Number> fold(Op op, DType from, DType to, std::span<const Number> operands) {
  if (op == Op::Select) return operands[std::get<std::int64_t>(operands[0]) != 0 ? 1 : 2];
  if (op == Op::Bitcast && !is_float(from)) {
    // A NaN would lose its payload on the way through a double.
    const Number number = from_bits(std::get<std::int64_t>(operands[0]), to);
    return is_float(to) && std::isnan(std::get<double>(number)) ? std::nullopt : std::optional(number);
  }
  std::optional<Number> result;
  if (op == Op::Cast && from == DType::U64 && is_float(to)) {
    result = static_cast<double>(static_cast<std::uint64_t>(std::get<std::int64_t>(operands[0])));
  } else if (op == Op::Cast) {
    result = operands[0];
  } else if (is_float(from)) {
    result = fold_floats(op, std::get<double>(operands.front()), std::get<double>(operands.back()));
  } else {
    const auto a = std::get<std::int64_t>(operands.front());
    const auto b = std::get<std::int64_t>(operands.back());
    result =
        from == DType::U64 ? fold_integers<std::uint64_t>(op, from, a, b) : fold_integers(op, from, a, b);
  }
  return result ? std::optional(convert(*result, to)) : std::nullopt;
}

Number from_bits(std::int64_t bits, DType dtype) {
  if (!is_float(dtype)) return convert(bits, dtype);
  const FloatFormat format = format_of(dtype);
  const std::int64_t one = std::int64_t{1} << format.fraction_bits;
  const std::int64_t fraction = bits & (one - 1);
  const int exponent = static_cast<int>(bits >> format.fraction_bits) & ((1 << format.exponent_bits) - 1);
  const double sign = ((bits >> (format.fraction_bits + format.exponent_bits)) & 1) != 0 ? -1 : 1;
  if (exponent > 2 * format.bias()) return fraction == 0 ? sign * infinity : std::nan("");
  const auto significand = static_cast<double>(exponent == 0 ? fraction : fraction + one);
  return sign * std::ldexp(significand, std::max(exponent, 1) - format.bias() - format.fraction_bits);
}

Number element_of(const Tensor& tensor, std::span<const std::int64_t> position) {
  const SymbolSource source{.kind = SymbolSource::Kind::Element,
                            .position = {position.begin(), position.end()}};
  return from_bits(source.read(tensor), tensor.dtype);
}

Number lowest(DType dtype) { return is_float(dtype) ? Number(-infinity) : range_of(dtype).low; }

Number highest(DType dtype) {
  if (is_float(dtype)) return infinity;
  return dtype == DType::U64 ? -1 : range_of(dtype).high;
}

Number identity_of(Op op, DType dtype) {
  if (op == Op::Min) return highest(dtype);
  if (op == Op::Max) return lowest(dtype);
  return convert(std::int64_t{op == Op::Mul}, dtype);
}

Interval range_of(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  const std::int64_t high = Interval::infinity >> (64 - (8 * size_of(dtype)));
  if (is_signed_integer(dtype)) return {-high - 1, high};
  return {0, high == Interval::infinity ? high : (2 * high) + 1};
}

std::string to_string(const Number& number) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

}  // namespace rabbet::ir
