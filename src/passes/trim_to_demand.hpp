#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Computes of each tensor only the ranges that are read, along the axes whose size is a constant. A slice of
/// an attention's result so becomes some of its heads, and those become some columns of three weights.
ir::Program trim_to_demand(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
