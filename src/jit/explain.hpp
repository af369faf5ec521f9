#pragma once

#include "jit/graph_index.hpp"
#include "jit/variant.hpp"
#include "rabbet/explanation.hpp"

namespace rabbet::jit {

Explanation::Slice explain_point(const GraphIndex& graph, const ExecutionPoint& point,
                                 const runtime::Machine& machine);

}  // namespace rabbet::jit
