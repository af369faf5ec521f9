#include "distributed/ordering.hpp"

#include "base/error.hpp"
#include "graph/editing.hpp"
#include "graph/subgraphs.hpp"
#include "ops/registry.hpp"
#include "packages/assignments.hpp"
#include "packages/collective.hpp"

namespace rabbet::distributed {
namespace {

using graph::Graph;
using graph::Node;
using graph::ValueId;

void insert_at(std::vector<ValueId>& list, std::size_t position, ValueId value) {
  if (position > list.size()) invalid_model("a loop or its body has too few inputs or outputs");
  list.insert(list.begin() + static_cast<std::ptrdiff_t>(position), value);
}

class Threader {
 public:
  Threader(graph::Model& model, const packages::Resolver& packages) : model_(model), packages_(packages) {}

  /// Returns the token after the graph's nodes.
  ValueId through(Graph& graph, ValueId token) {
    for (Node& node : graph.nodes) {
      if (!has_effects(node)) continue;
      const ValueId next = new_token();
      if (packages_.executor_of(node) != nullptr) {
        node.inputs.push_back(token);
        node.outputs.push_back(next);
      } else if (node.op_type == "If") {
        through_branches(node, token, next);
      } else {
        through_loop(node, token, next);
      }
      token = next;
    }
    return token;
  }

 private:
  ValueId new_token() { return add_value(model_, "(the order of collectives)"); }

  bool has_effects(const Node& node) const {
    const auto is_executed = [&](const Node* inner) { return packages_.executor_of(*inner) != nullptr; };
    return is_executed(&node) || std::ranges::any_of(subgraphs_of(node), [&](const Graph* subgraph) {
             return std::ranges::any_of(all_nodes(*subgraph), is_executed);
           });
  }

  void through_branches(Node& node, ValueId token, ValueId next) {
    edit_subgraphs(node, [&](Graph& branch) { branch.outputs.push_back(through(branch, token)); });
    if (!model_.values[token].constant) node.captures.push_back(token);
    node.outputs.push_back(next);
  }

  /// The token is the first of what is carried. A Loop has its count and its condition before that.
  void through_loop(Node& node, ValueId token, ValueId next) {
    const bool is_counted = node.op_type == "Loop";
    if (!is_counted && (node.op_type != "Scan" || node.opset < 9))
      unsupported("an executor's node inside the {}", describe(model_, node));
    const std::size_t first_input = is_counted ? 2 : 0;
    edit_subgraphs(node, [&](Graph& body) {
      const ValueId carried = new_token();
      insert_at(body.inputs, first_input, carried);
      insert_at(body.outputs, is_counted ? 1 : 0, through(body, carried));
    });
    node.inputs.resize(std::max(node.inputs.size(), first_input), graph::absent);
    insert_at(node.inputs, first_input, token);
    insert_at(node.outputs, 0, next);
  }

  graph::Model& model_;
  const packages::Resolver& packages_;
};

}  // namespace

void assign_and_order(graph::Model& model, packages::Resolver& packages) {
  for (const Node* node : graph::all_nodes(model.main)) {
    const bool is_control_flow =
        node->domain.empty() && contains(std::array{"If", "Loop", "Scan"}, node->op_type);
    const std::optional<Error> declined =
        is_control_flow ? std::nullopt : packages.assignments().offer(*node);
    if (declined && !ops::is_supported(*node) && !packages.serves(*node))
      throw Error(declined->kind(), fmt::format("{}: {}", describe(model, *node), declined->what()));
  }
  if (packages.executors().empty()) return;
  constexpr float nothing = 0;
  const ValueId first = add_constant(model, Tensor::borrow(packages::token_dtype, {}, &nothing));
  model.main.outputs.push_back(Threader(model, packages).through(model.main, first));
}

}  // namespace rabbet::distributed
