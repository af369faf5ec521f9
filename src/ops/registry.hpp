#pragma once

#include "ops/operation.hpp"

namespace rabbet::ops {

/// Whether there is an operator for this node's domain, type and opset. If, Loop and Scan are the tracer's
/// own.
bool is_supported(const graph::Node& node);

/// A bare node of the newest opset, for a name such as "Add" or "com.microsoft.Gelu".
graph::Node node_for(std::string_view name);

/// Validates the node and builds its outputs: one for each that the node has, default-made where it is left
/// out.
Values lower(Operation& operation);

}  // namespace rabbet::ops
