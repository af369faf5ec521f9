#include "passes/shorten_gelu.hpp"

#include <cmath>
#include <numbers>

#include "ir/elementwise.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// The fourth root of the probability of more than a standard deviations, highest power first. It falls below
/// 0 at 5.67, where that probability is 7e-9, and stays there.
constexpr std::array root_of_tail{-3.34176818e-06, 5.75676476e-05,  -3.02555828e-04,
                                  -4.93921789e-05, 3.81789885e-03,  4.63124685e-03,
                                  -5.01904271e-02, -1.67735101e-01, 8.40896452e-01};

Value one_plus_erf(Value x, double factor) {
  const Value size = apply(Op::Abs, x);
  Value root;
  for (auto power = std::ssize(root_of_tail); const double coefficient : root_of_tail) {
    const double scaled = coefficient * std::pow(2, 0.25) * std::pow(std::numbers::sqrt2 * factor, --power);
    root = root ? root * size + scaled : x.builder().literal(scaled, x.dtype());
  }
  root = maximum(root, 0);
  const Value square = root * root;
  const Value tail = square * square;
  return where(x < 0, tail, 2 - tail);
}

/// Of two operands, the one that is not a literal, and the other's value.
std::optional<std::pair<Value, double>> with_number(Value value, Op op) {
  if (!applies(value, op)) return std::nullopt;
  for (const int side : {1, 0}) {
    if (const auto number = literal_of(value.operand(side)); number && (side == 1 || op != Op::Div))
      return std::pair(value.operand(1 - side), std::get<double>(*number));
  }
  return std::nullopt;
}

}  // namespace

Program shorten_gelu(const Program& program, Assumptions& assumptions) {
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    const auto sum = value.dtype() == DType::F32 ? with_number(value, Op::Add) : std::nullopt;
    if (!sum || sum->second != 1 || !applies(sum->first, Op::Erf)) return value;
    const Value argument = sum->first.operand(0);
    auto scaled = with_number(argument, Op::Mul);
    if (const auto divided = with_number(argument, Op::Div)) scaled = {divided->first, 1 / divided->second};
    return scaled && scaled->second > 0.5 && scaled->second < 1 ? one_plus_erf(scaled->first, scaled->second)
                                                                : value;
  });
}

}  // namespace rabbet::passes
