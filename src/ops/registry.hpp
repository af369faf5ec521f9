#pragma once

#include "ops/operation.hpp"

namespace rabbet::ops {

/// A later opset may change what any operator means.
inline constexpr std::int64_t newest_opset = 29;

/// Whether there is an operator for this node's domain, type and opset. If is the tracer's own, and loops and
/// most operators on sequences are the host's.
bool is_supported(const graph::Node& node);

/// Whether the operator's results may differ from call to call. A Dropout's do only if it trains.
bool may_be_random(const graph::Node& node);

/// Whether a generated operator meets strings that it cannot just move. The built-in package has a second one
/// for those.
bool needs_string_overload(Operation& operation);

/// A bare node of the newest opset, for a name such as "Add" or "com.microsoft.Gelu".
graph::Node node_for(std::string_view name);

/// Validates the node and builds its outputs: one for each that the node has, default-made where it is left
/// out.
Values lower(Operation& operation);

}  // namespace rabbet::ops
