#include "passes/normalize_late.hpp"

#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// Its terms are at most 1, so the sum of products cannot overflow for want of the division.
bool is_softmax(Value value) {
  if (!applies(value, Op::Div) || !applies(value.operand(0), Op::Exp)) return false;
  const Value shifted = value.operand(0).operand(0);
  if (!applies(shifted, Op::Sub)) return false;
  const Value most = beneath_views(shifted.operand(1));
  const Value sum = beneath_views(value.operand(1));
  return most.node().is<Reduce>() && applies(most, Op::Max) &&
         most.operand(0).id() == shifted.operand(0).id() && sum.node().is<Reduce>() &&
         applies(sum, Op::Add) && sum.operand(0).id() == value.operand(0).id();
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
