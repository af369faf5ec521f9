#pragma once

#include <map>

#include "runtime/executable.hpp"
#include "schedule/loop/function.hpp"
#include "schedule/memory_plan.hpp"

namespace rabbet::runtime {

/// Functions to compile, by name.
using Functions = std::map<std::string, loop::Function>;

/// Emits each stage's kernel into `functions`, and lists the calls to make.
Executable assemble(const schedule::Plan& plan, const schedule::Chains& chains,
                    const schedule::MemoryPlan& memory, std::span<const Shape> output_shapes,
                    Functions& functions);

}  // namespace rabbet::runtime
