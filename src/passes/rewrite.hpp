#pragma once

#include <functional>

#include "ir/compute.hpp"

namespace rabbet::passes {

/// Given a node whose operands have been rewritten, returns it or what is to stand for it.
using Rule = std::function<ir::Value(ir::Value value, ir::NodeId original)>;

/// Builds the program anew, node by node. Sizes that were assumed equal become the same, equal nodes are
/// shared, and those that nothing needs go.
ir::Program rewrite(const ir::Program& program, Assumptions& assumptions, const Rule& rule = {});

/// The same elements, read from beneath the views that have no condition.
ir::Factor beneath_views(ir::Factor factor);

}  // namespace rabbet::passes
