#pragma once

// How a node, which lists its inputs and outputs by position, meets an operator's declaration.

#include "graph/graph.hpp"
#include "packages/implementation.hpp"
#include "rabbet/attribute.hpp"

namespace rabbet::packages {

/// "TopK" for one of ONNX's own operators, and otherwise such as "com.example.Scale".
std::string operator_name(const graph::Node& node);
/// For an operator that is generated for numbers, the name of the package operator that takes strings.
std::optional<std::string> string_overload_of(const graph::Node& node);

Attributes attributes_of(const graph::Node& node);

struct Place {
  std::size_t index;
  std::size_t instance;
};

/// Positions past the last port are its further instances.
Place place_of(std::span<const RabbetPort> ports, std::size_t position);

/// The positions of the outputs that the kernel writes: those that the node wants or the operator requires.
std::vector<std::size_t> written_outputs(const Implementation& implementation, const graph::Node& node);

/// Fails unless the ports take these numbers of instances. `what` is "input" or "output".
void check_instances(std::span<const RabbetPort> ports, std::span<const std::size_t> instances,
                     std::string_view what);
void check_attributes(const Implementation& implementation, const Attributes& attributes);
void check_node(const Implementation& implementation, const graph::Node& node);

}  // namespace rabbet::packages
