#pragma once

#include "ir/builder.hpp"
#include "jit/graph_index.hpp"

namespace rabbet::jit {

struct Trace {
  ir::Program program;
  Exit exit;
  std::vector<std::string> input_names;
};

/// Calls the operators on symbolic tensors, from an execution point on. A node that needs data waits, and so
/// do those that depend on it; everything else goes into this slice.
Trace trace(const GraphIndex& graph, const ResumePoint& start, std::span<const Fixed> fixed,
            Assumptions& assumptions);

}  // namespace rabbet::jit
