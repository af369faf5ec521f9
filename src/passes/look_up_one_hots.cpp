#include "passes/look_up_one_hots.hpp"

#include "base/algorithm.hpp"
#include "ir/elementwise.hpp"
#include "ir/number.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// The condition of which the value is 1 or 0.
Value indicated_by(Value value) {
  const bool selects = applies(value, Op::Select) && literal_of(value.operand(1)) == Number(1.0) &&
                       literal_of(value.operand(2)) == Number(0.0);
  return selects || applies(value, Op::Cast) ? value.operand(0) : Value();
}

/// Whether the factor's element is the value of the index.
bool counts(const Factor& factor, const Expr& index) {
  if (const auto* formula = factor.tensor.node().as<Formula>())
    return Substitution::of_indices(factor.index)(formula->value) == index;
  const auto* constant = factor.tensor.node().as<Constant>();
  if (constant == nullptr || offset_of(factor.index, dense_strides(factor.tensor.shape())) != index)
    return false;
  Tensor flat =
      Tensor::borrow(constant->tensor.dtype, {constant->tensor.element_count()}, constant->tensor.data);
  return std::ranges::all_of(count_to(flat.element_count()), [&](std::int64_t i) {
    return convert(element_of(flat, std::array{i}), DType::F64) == convert(i, DType::F64);
  });
}

Value look_up(Value product, const Factor& keys, const Factor& table, const Expr& term) {
  const Value key = view(keys.tensor, product.shape(), keys.index);
  const Value row = minimum(maximum(cast(key, DType::I64), 0), product.node().as<Contract>()->extents[0] - 1);
  const std::vector<Value> positions = map_to_vector(table.index, [&](const Expr& index) {
    return index == term ? row : product.builder().formula(index, product.shape());
  });
  return where(equal(cast(row, key.dtype()), key), gather(table.tensor, positions, product.shape()), 0);
}

}  // namespace

Program look_up_one_hots(const Program& program, Assumptions& assumptions) {
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    const auto* product = value.node().as<Contract>();
    if (product == nullptr || product->extents.size() != 1 || value.dtype() != DType::F32) return value;
    const auto [one_hot, index] = beneath_views({value.operand(0), product->left});
    const Value match = indicated_by(one_hot);
    if (!match || !applies(match, Op::Equal)) return value;

    const Expr term = Expr::index(value.rank(), product->extents[0]);
    const Factor table = beneath_views({value.operand(1), product->right});
    const auto* weights = table.tensor.node().as<Constant>();
    const auto is_plain = [&](const Expr& expr) { return expr == term || !expr.depends_on(value.rank()); };
    if (weights == nullptr || table.tensor.dtype() != DType::F32 ||
        !std::ranges::all_of(table.index, is_plain))
      return value;
    for (const int side : {0, 1}) {
      const Factor keys = beneath_views({match.operand(side), index});
      if (!is_summed(keys.index, value) && counts(beneath_views({match.operand(1 - side), index}), term) &&
          is_finite(weights->tensor))
        return look_up(value, keys, table, term);
    }
    return value;
  });
}

}  // namespace rabbet::passes
