#pragma once

#include "schedule/loop/function.hpp"
#include "schedule/stage.hpp"
#include "shape/guard.hpp"

namespace rabbet::loop {

/// A stage as a KernelFunction, and what to pass to it. Stages that differ only in what is passed get equal
/// functions, with equal names, so a layer that is repeated compiles once.
struct Kernel {
  Function function;
  std::vector<schedule::BufferId> buffers;
  std::vector<Expr> parameters;
  std::vector<schedule::TermId> checks;
  /// The routine that it calls, which all products with the same tile share.
  std::string routine;
};

Kernel emit_kernel(const schedule::Stage& stage);

/// The routine of a tiled stage.
Function emit_routine(const schedule::Stage& stage);

/// A GuardFunction.
Function emit_guard(const Guard& guard, std::string name);

}  // namespace rabbet::loop
