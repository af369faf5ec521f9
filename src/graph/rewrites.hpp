#pragma once

// An operator is traced from tensors to tensors, and knows the sizes of its results. The few nodes that are
// not like that are replaced with some that are, most of them of Rabbet's own domain.

#include <functional>

#include "graph/graph.hpp"

namespace rabbet::graph {

inline constexpr std::string_view own_domain = "rabbet";

/// Whether no such node is left after `rewrite`.
bool is_expanded(const Node& node);

/// Rewrites the nodes of one graph, but not those nested in them. They may be in any order, before and after.
void rewrite(Model& model, std::vector<Node>& nodes);

/// GroupQueryAttention asks whether any sequence is padded, which may take a run. This puts the shortest
/// length after its total one, by one node for all the layers, so that only the first of them ends a slice.
void share_length_ranges(Model& model, const std::function<bool(const Node&)>& is_overridden);

}  // namespace rabbet::graph
