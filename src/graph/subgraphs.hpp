#pragma once

#include "graph/graph.hpp"

namespace rabbet::graph {

/// The graphs in the node's attributes.
inline std::vector<const Graph*> subgraphs_of(const Node& node) {
  std::vector<const Graph*> subgraphs;
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* subgraph = std::get_if<std::shared_ptr<const Graph>>(&attribute))
      subgraphs.push_back(subgraph->get());
  }
  return subgraphs;
}

}  // namespace rabbet::graph
