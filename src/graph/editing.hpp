#pragma once

// Adding to a model.

#include <functional>

#include "graph/graph.hpp"

namespace rabbet::graph {

ValueId add_value(Model& model, std::string name);
/// Copies the tensor.
ValueId add_constant(Model& model, const Tensor& tensor);

/// Replaces each of the node's subgraphs, which others may share, with a copy that `edit` has changed.
void edit_subgraphs(Node& node, const std::function<void(Graph&)>& edit);

}  // namespace rabbet::graph
