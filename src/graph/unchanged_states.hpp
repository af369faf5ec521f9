#pragma once

#include "graph/graph.hpp"

namespace rabbet::graph {

/// Exporters carry through a Loop all that its body reads, weights too. This has the body read such states
/// from outside, where a weight is still a constant. Returns the nodes that now give their final values.
std::vector<Node> drop_unchanged_states(Model& model, Node& loop);

}  // namespace rabbet::graph
