#pragma once

// What depends on what, once names are ids. Ids are given in the order of reading, so those of a graph and of
// the graphs within it start at some `first`, and every id below that belongs to a graph around it.

#include <vector>

#include "graph/graph.hpp"

namespace rabbet::onnx {

/// The values below `first` that the node's subgraphs read, in order, without the constants.
std::vector<graph::ValueId> find_captures(const graph::Model& model, const graph::Node& node,
                                          graph::ValueId first);

/// Puts each node after those that it depends on, and keeps an order that is already right. Refuses a cycle.
void sort_nodes(const graph::Model& model, std::vector<graph::Node>& nodes, graph::ValueId first);

}  // namespace rabbet::onnx
