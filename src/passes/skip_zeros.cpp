#include "passes/skip_zeros.hpp"

#include "base/algorithm.hpp"
#include "ir/analysis.hpp"
#include "ir/elementwise.hpp"
#include "passes/rewrite.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// With fewer, looking for zeros takes longer than multiplying them.
constexpr std::int64_t min_columns = 64;

/// Only a guess, since the tile tests each element. So a short search will do.
bool likely_has_zeros(Value value, int steps_left = 8) {
  const Node& node = value.node();
  if (is_zero(value)) return true;
  if (steps_left == 0) return false;
  const auto holds_for = [&](NodeId id) { return likely_has_zeros({value.builder(), id}, steps_left - 1); };
  if (node.is<View, Concat>()) return std::ranges::all_of(node.operands, holds_for);
  if (is_relu(value)) return true;
  // A mask or a scale keeps the zeros. A gate, such as that of HardSwish, has few.
  const bool is_scaled = applies(value, Op::Mul) && !value.operand(0).node().is<View>() &&
                         value.operand(1).node().is<View, Literal>();
  return (applies(value, Op::Min) || is_scaled) && holds_for(node.operands[0]);
}

}  // namespace

bool may_skip_zeros(Value product) {
  if (!is_float32_product(product)) return false;
  const auto has_whole_steps = [](const Expr& extent) {
    return exact_quotient(extent, 32) || exact_quotient(extent, 48);
  };
  return columns_of(product).constant().value_or(0) >= min_columns &&
         std::ranges::any_of(product.node().as<Contract>()->extents, has_whole_steps) &&
         likely_has_zeros(product.operand(0)) && is_finite_weight(product.operand(1));
}

Program skip_zeros(const Program& program, Assumptions& assumptions) {
  const std::vector<bool> constant = find_constants(program);
  return rewrite(program, assumptions, [&](Value value, NodeId original) {
    if (constant[original] || !may_skip_zeros(value)) return value;
    Contract product = *value.node().as<Contract>();
    product.summing = Summing::PastZeros;
    return value.builder().add(std::move(product), {value.operand(0), value.operand(1)}, DType::F32,
                               value.shape());
  });
}

}  // namespace rabbet::passes
