#include "graph/graph.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "graph/subgraphs.hpp"

namespace rabbet::graph {

const Graph& Node::subgraph(std::string_view attribute) const {
  const auto found = attributes.find(attribute);
  const auto* graph =
      found == attributes.end() ? nullptr : std::get_if<std::shared_ptr<const Graph>>(&found->second);
  if (graph == nullptr) invalid_model("the attribute '{}' must hold a graph", attribute);
  return **graph;
}

std::string describe(const Model& model, const Node& node) {
  const auto output = std::ranges::find_if(node.outputs, [](ValueId id) { return id != absent; });
  if (!node.name.empty() || output == node.outputs.end())
    return fmt::format("{} node '{}'", node.op_type, node.name);
  return fmt::format("{} node that makes '{}'", node.op_type, model.values[*output].info.name);
}

std::vector<const Node*> all_nodes(const Graph& graph) {
  std::vector<const Node*> nodes;
  for (const Node& node : graph.nodes) {
    nodes.push_back(&node);
    for (const Graph* nested : subgraphs_of(node)) append(nodes, all_nodes(*nested));
  }
  return nodes;
}

}  // namespace rabbet::graph
