#pragma once

// Adding to a model that has been read.

#include <functional>

#include "graph/graph.hpp"

namespace rabbet::distributed {

graph::ValueId add_value(graph::Model& model, std::string name);
/// Copies the tensor.
graph::ValueId add_constant(graph::Model& model, const Tensor& tensor);

/// Replaces each of the node's subgraphs, which others may share, with a copy that `edit` has changed.
void edit_subgraphs(graph::Node& node, const std::function<void(graph::Graph&)>& edit);

}  // namespace rabbet::distributed
