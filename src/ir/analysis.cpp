#include "ir/analysis.hpp"

#include <utility>
#include "base/algorithm.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ir {

std::vector<int> count_users(const Program& program) {
  std::vector<int> users(program.nodes.size());
  std::vector<const Node*> last_user(program.nodes.size());
  for (const Node& node : program.nodes) {
    for (const NodeId operand : node.operands) {
      if (std::exchange(last_user[operand], &node) != &node) ++users[operand];
    }
  }
  for (const NodeId output : program.outputs) ++users[output];
  return users;
}

std::vector<bool> find_constants(const Program& program) {
  std::vector<bool> constant;
  for (Node node : program.nodes) {
    bool known = !node.is<Input, Seed, State, Call>() &&
                 std::ranges::all_of(node.operands, [&](NodeId id) { return constant[id]; });
    for_each_expr(node, [&](const Expr& expr) { known = known && !expr.has_symbols(); });
    constant.push_back(known);
  }
  return constant;
}

std::vector<Expr> find_steps(const Program& program) {
  std::vector<Expr> steps(program.nodes.size());
  if (std::ranges::none_of(program.nodes, &Node::is<State>)) return steps;
  for (const NodeId id : count_to(steps.size())) {
    Node node = program[id];
    if (node.is<History>()) continue;
    if (const auto* state = node.as<State>()) steps[id] = Expr::index(step_index + state->loop, state->steps);
    for (const NodeId operand : node.operands) {
      if (steps[operand] != 0) steps[id] = steps[operand];
    }
    for_each_expr(node, [&](const Expr& expr) {
      for_each_atom(expr, [&](const Atom& atom) {
        if (atom.kind == Atom::Kind::Index && atom.id >= step_index)
          steps[id] = rebuild(atom, atom.arguments);
      });
    });
  }
  return steps;
}

}  // namespace rabbet::ir
