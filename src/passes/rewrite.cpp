#include "passes/rewrite.hpp"

#include "base/algorithm.hpp"
#include "ir/analysis.hpp"
#include "ir/elementwise.hpp"
#include "ir/number.hpp"
#include "ir/views.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {

using namespace ir;

Program rewrite(const Program& program, Assumptions& assumptions, const Rule& rule) {
  Builder builder(assumptions);
  std::vector<Value> values;
  const auto value_of = [&](NodeId id) { return values[id]; };
  for (Node node : program.nodes) {
    for_each_expr(node, [&](Expr& expr) { expr = assumptions.resolve(expr); });
    builder.set_origin(node.origin);
    const Value value = builder.add(std::move(node.primitive), map_to_vector(node.operands, value_of),
                                    node.dtype, std::move(node.shape));
    values.push_back(rule ? rule(value, static_cast<NodeId>(values.size())) : value);
  }
  return builder.finish(map_to_vector(program.outputs, value_of));
}

Program rewrite_knowing_users(const Program& program, Assumptions& assumptions,
                              const std::function<Value(Value, NodeId, const std::vector<int>&)>& rule) {
  const std::vector<int> original_users = count_users(program);
  std::vector<int> users;
  return rewrite(program, assumptions, [&](Value value, NodeId original) {
    users.resize(value.builder().node_count());
    users[value.id()] = original_users[original];
    return rule(value, original, users);
  });
}

Factor beneath_views(Factor factor) {
  while (const auto* view = factor.tensor.node().as<View>()) {
    if (view->valid != 1) break;
    factor = {factor.tensor.operand(0), Substitution::of_indices(factor.index)(view->index)};
  }
  return factor;
}

Value beneath_views(Value value) { return beneath_views({value, indices_of(value.shape())}).tensor; }

bool is_zero(Value value) { return literal_of(value) == convert(0, value.dtype()); }

bool is_finite(const Tensor& tensor) {
  // Adding 1 to the highest exponent carries into the sign.
  std::uint32_t carries = 0;
  const std::int64_t count = tensor.element_count();
  for (std::int64_t i = 0; i < count; ++i) carries |= (bits_at(tensor, i) & 0x7f800000) + 0x800000;
  return carries >> 31 == 0;
}

bool is_finite_weight(Value value) {
  value = beneath_views(value);
  if (applies(value, Op::Cast) && value.dtype() == DType::BF16) value = value.operand(0);
  const auto* constant = value.node().as<Constant>();
  return constant != nullptr && value.dtype() == DType::F32 && is_finite(constant->tensor);
}

std::vector<bool> find_products_with_weights(const Program& program) {
  const std::vector<bool> constant = find_constants(program);
  return map_to_vector(count_to(constant.size()), [&](NodeId id) {
    return program[id].is<Contract>() && !constant[id] && constant[program[id].operands[1]];
  });
}

bool is_float32_product(Value value) {
  return value.node().is<Contract>() && value.dtype() == DType::F32 && value.operand(0).dtype() == DType::F32;
}

bool is_summed(std::span<const Expr> index, Value product) {
  return std::ranges::any_of(count_to(product.node().as<Contract>()->extents.size()),
                             [&](int inner) { return uses(index, product.rank() + inner); });
}

Expr columns_of(Value product) {
  Expr columns = 1;
  for (const int axis : count_to(product.rank())) {
    if (!uses(product.node().as<Contract>()->left, axis)) columns *= product.size(axis);
  }
  return columns;
}

std::optional<Value> within_border(Value value) {
  if (!value.node().is<Concat>()) return std::nullopt;
  std::vector<NodeId> others = value.node().operands;
  std::erase_if(others, [&](NodeId id) { return is_zero({value.builder(), id}); });
  return others.size() == 1 ? std::optional(Value(value.builder(), others.front())) : std::nullopt;
}

Value with_border_of(Value bordered, Value inside, Value fill) {
  const std::vector<Value> parts = map_to_vector(bordered.node().operands, [&](NodeId id) {
    const Value part(bordered.builder(), id);
    return is_zero(part) ? view(fill, part.shape(), {}) : inside;
  });
  return bordered.builder().add(bordered.node().primitive, parts, inside.dtype(), bordered.shape());
}

}  // namespace rabbet::passes
