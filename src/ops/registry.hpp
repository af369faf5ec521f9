#pragma once

#include "ops/operation.hpp"

namespace rabbet::ops {

/// Whether there is an operator for this node's domain, type and opset. If, Loop and Scan are the tracer's
/// own.
bool is_supported(const graph::Node& node);

/// Validates the node and builds its outputs: one for each that the node has, default-made where it is left
/// out.
Values lower(Operation& operation);

}  // namespace rabbet::ops
