#include "passes/normalize_late.hpp"

#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// Whether the second operand is this reduction of the first.
bool takes_own_reduction(Value value, Op op) {
  const Value second = beneath_views(value.operand(1));
  const auto* reduce = second.node().as<Reduce>();
  return reduce != nullptr && reduce->op == op && second.operand(0).id() == value.operand(0).id();
}

/// Its terms are at most 1, so the sum of products cannot overflow for want of the division.
bool is_softmax(Value value) {
  if (!applies(value, Op::Div) || !applies(value.operand(0), Op::Exp)) return false;
  const Value shifted = value.operand(0).operand(0);
  return applies(shifted, Op::Sub) && takes_own_reduction(shifted, Op::Max) &&
         takes_own_reduction(value, Op::Add);
}

}  // namespace

Program normalize_late(const Program& program, Assumptions& assumptions) {
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    const auto* product = value.node().as<Contract>();
    if (product == nullptr) return value;
    const auto [softmax, index] = beneath_views({value.operand(0), product->left});
    if (!is_softmax(softmax) || softmax.dtype() != value.dtype()) return value;

    const Factor sum = beneath_views({softmax.operand(1), index});
    if (is_summed(sum.index, value)) return value;
    // Over no keys the result is 0, and not 0 / 0.
    const Value any_keys = mask(value.builder(), rabbet::product(product->extents) > 0, sum.tensor.shape());
    const Value divisor = view(where(any_keys, sum.tensor, 1), value.shape(), sum.index);
    return contract({softmax.operand(0), index}, {value.operand(1), product->right}, value.shape(),
                    product->extents, value.dtype()) /
           divisor;
  });
}

}  // namespace rabbet::passes
