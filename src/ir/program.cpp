#include "ir/program.hpp"

#include "base/algorithm.hpp"

namespace rabbet::ir {

void for_each_expr(Call& call, const std::function<void(Expr&)>& visit) {
  for (auto* arguments : {&call.inputs, &call.outputs}) {
    for (CallArgument& argument : *arguments) {
      std::ranges::for_each(argument.shape, visit);
      std::ranges::for_each(argument.values, visit);
    }
  }
}

void for_each_expr(Node& node, const std::function<void(Expr&)>& visit) {
  const auto visit_all = [&](std::vector<Expr>& exprs) { std::ranges::for_each(exprs, visit); };
  visit_all(node.shape);
  std::visit(Overloaded{
                 [&](Input& input) { visit_all(input.strides); },
                 [&](Formula& formula) { visit(formula.value); },
                 [&](Check& check) { visit(check.detail); },
                 [&](State& state) { visit(state.steps); },
                 [&](Concat& concat) {
                   if (concat.capacity) visit(*concat.capacity);
                 },
                 [&](View& view) {
                   visit_all(view.index);
                   visit(view.valid);
                 },
                 [&](Contract& contract) {
                   visit_all(contract.extents);
                   visit_all(contract.left);
                   visit_all(contract.right);
                 },
                 [&](Call& call) { for_each_expr(call, visit); },
                 [](auto&) {},
             },
             node.primitive);
}

Digest digest_of_node(const Node& node) {
  Hasher hash;
  hash(node.primitive.index(), node.operands, node.dtype, node.shape);
  std::visit(Overloaded{
                 [&](const Input& input) { hash(input.index); },
                 [&](const Constant& constant) { hash(constant.key); },
                 [&](const Literal& literal) { hash_into(hash, literal.value); },
                 [&](const Formula& formula) { hash(formula.value); },
                 [&](const Seed& seed) { hash(seed.stream); },
                 [&](const Elementwise& elementwise) { hash(elementwise.op); },
                 [&](const Check& check) { hash(check.message, check.detail, check.redoes); },
                 [&](const View& view) { hash_into(hash(view.index, view.valid), view.fill); },
                 [&](const Concat& concat) { hash(concat.axis, concat.capacity.has_value()); },
                 [&](const Scatter& scatter) { hash(scatter.combine); },
                 [&](const Reduce& reduce) { hash(reduce.op, reduce.axes); },
                 [&](const Scan& scan) { hash(scan.op, scan.axis); },
                 [&](const Contract& contract) {
                   hash(contract.extents, contract.left, contract.right, contract.summing);
                 },
                 [&](const State& state) { hash(state.loop, state.position); },
                 [&](const Call& call) {
                   hash(call.node);
                   for (const CallArgument& input : call.inputs) hash(input.values);
                   for (const CallArgument& output : call.outputs) hash(output.shape);
                 },
                 [&](const Result& result) { hash(result.output); },
                 [](const Stack&) {},
                 [](const Gather&) {},
                 [](const History&) {},
             },
             node.primitive);
  return hash.digest();
}

}  // namespace rabbet::ir
