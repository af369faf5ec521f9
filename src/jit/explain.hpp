#pragma once

#include "jit/graph_index.hpp"
#include "jit/variant.hpp"
#include "rabbet/explanation.hpp"

namespace rabbet::jit {

Explanation::Kernel explain_kernel(const GraphIndex& graph, const runtime::Call& call, int chain);

Explanation::Slice explain_point(const GraphIndex& graph, const ExecutionPoint& point,
                                 const runtime::Machine& machine);

}  // namespace rabbet::jit
