#include "passes/rewrite.hpp"

#include "base/algorithm.hpp"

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

Factor beneath_views(Factor factor) {
  while (const auto* view = factor.tensor.node().as<View>()) {
    if (view->valid != 1) break;
    factor = {factor.tensor.operand(0), Substitution::of_indices(factor.index)(view->index)};
  }
  return factor;
}

}  // namespace rabbet::passes
