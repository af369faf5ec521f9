#pragma once

// Loop and Scan. The host counts the steps; the body is a graph with execution points of its own.

#include <functional>

#include "graph/graph.hpp"

namespace rabbet::jit {

/// Fails unless the node's inputs, outputs, attributes and body fit together.
void check_loop(const graph::Node& node);

/// Runs the body on its inputs, which are followed by what it captures.
using Body = std::function<std::vector<Tensor>(std::span<const Tensor> inputs)>;

/// The node's outputs. An input that is left out is null.
std::vector<Tensor> run_loop(const graph::Model& model, const graph::Node& node,
                             std::span<const Tensor* const> inputs, std::span<const Tensor> captures,
                             const Body& body);

}  // namespace rabbet::jit
