#pragma once

// An operator is traced from tensors to tensors, and knows the sizes of its results. The few nodes that are
// not like that are replaced with some that are, most of them of Rabbet's own domain.

#include "graph/graph.hpp"

namespace rabbet::graph {

inline constexpr std::string_view own_domain = "rabbet";

/// Whether no such node is left after `rewrite`.
bool is_expanded(const Node& node);

/// Rewrites the nodes of one graph, but not those nested in them. They may be in any order, before and after.
void rewrite(Model& model, std::vector<Node>& nodes);

}  // namespace rabbet::graph
