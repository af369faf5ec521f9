#include "passes/scale_by_reciprocals.hpp"

#include <cmath>

#include "ir/elementwise.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {

namespace {

using namespace ir;

/// Whether it is a sum of products, perhaps scaled and with a bias.
bool is_sum_of_products(Value value) {
  value = beneath_views(value);
  for (int steps = 0; steps < 4 && value.node().is<Elementwise>(); ++steps) {
    const Op op = value.node().as<Elementwise>()->op;
    if (op != Op::Add && op != Op::Sub && op != Op::Mul && op != Op::Cast) break;
    value = beneath_views(value.operand(0));
  }
  return value.node().is<Contract>();
}

}  // namespace

Program scale_by_reciprocals(const Program& program, Assumptions& assumptions) {
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    if (value.dtype() != DType::F32 || !applies(value, Op::Div) || !is_sum_of_products(value.operand(0)))
      return value;
    const double divisor = std::get<double>(literal_of(value.operand(1)).value_or(0.0));
    if (!std::isnormal(divisor) || divisor < 0x1p-32 || divisor > 0x1p32) return value;
    const double mantissa = divisor / std::exp2(std::ilogb(divisor));
    // Dividing by a round number can give whole numbers, and those must stay whole.
    const bool is_round = std::fmod(mantissa, 0x1p-16) == 0;
    return mantissa == 1 || !is_round ? value.operand(0) * (1 / divisor) : value;
  });
}

}  // namespace rabbet::passes
