#include "onnx/dependencies.hpp"

#include "base/error.hpp"
#include "graph/subgraphs.hpp"

namespace rabbet::onnx {

using graph::Node;
using graph::ValueId;

std::vector<ValueId> find_captures(const graph::Model& model, const Node& node, ValueId first) {
  std::vector<ValueId> captures;
  const auto note = [&](const std::vector<ValueId>& read) {
    for (const ValueId id : read) {
      if (id != graph::absent && id < first && !model.values[id].constant) captures.push_back(id);
    }
  };
  for (const graph::Graph* subgraph : subgraphs_of(node)) {
    note(subgraph->outputs);
    for (const Node& inner : subgraph->nodes) {
      note(inner.inputs);
      note(inner.captures);
    }
  }
  std::ranges::sort(captures);
  captures.erase(std::ranges::unique(captures).begin(), captures.end());
  return captures;
}

void sort_nodes(const graph::Model& model, std::vector<Node>& nodes, ValueId first) {
  enum class State : std::uint8_t { Unseen, Open, Placed };
  struct Visit {
    Node* node;
    State state = State::Unseen;
    std::size_t reads_followed = 0;
  };
  std::vector<Visit> visits(nodes.size());
  std::vector<Visit*> producers(model.values.size() - first);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    visits[index].node = &nodes[index];
    for (const ValueId id : nodes[index].outputs) {
      if (id != graph::absent) producers[id - first] = &visits[index];
    }
  }

  // Depth first, on a stack of our own: a chain may be as long as the graph.
  std::vector<Node> sorted;
  sorted.reserve(nodes.size());
  std::vector<Visit*> path;
  const auto reach = [&](Visit* visit) {
    if (visit == nullptr || visit->state == State::Placed) return;
    if (visit->state == State::Open)
      invalid_model("the graph has a cycle: {} depends on its own output", describe(model, *visit->node));
    visit->state = State::Open;
    path.push_back(visit);
  };
  for (Visit& root : visits) {
    reach(&root);
    while (!path.empty()) {
      Visit& visit = *path.back();
      Node& node = *visit.node;
      const std::size_t read = visit.reads_followed++;
      if (read < node.inputs.size() + node.captures.size()) {
        const ValueId id =
            read < node.inputs.size() ? node.inputs[read] : node.captures[read - node.inputs.size()];
        if (id >= first) reach(producers[id - first]);
      } else {
        visit.state = State::Placed;
        sorted.push_back(std::move(node));
        path.pop_back();
      }
    }
  }
  nodes = std::move(sorted);
}

}  // namespace rabbet::onnx
