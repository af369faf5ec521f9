#pragma once

#include "ir/program.hpp"
#include "runtime/extension.hpp"
#include "shape/assumptions.hpp"

namespace rabbet::jit {

/// Finds the outputs that could come back as the input that they start with, and gives each a capacity. That
/// depends on the row step, which is the symbol after the guard's.
std::vector<runtime::Extension> mark_extensions(ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::jit
