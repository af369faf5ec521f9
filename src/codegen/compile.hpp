#pragma once

#include <span>
#include <string>

#include "base/platform.hpp"
#include "schedule/loop/function.hpp"

namespace rabbet::codegen {

/// The bytes of an ELF object that defines the functions. Those that they call may be in other objects.
/// Any number of threads may compile at once.
std::string compile_object(std::span<const loop::Function* const> functions, const Platform& platform);

}  // namespace rabbet::codegen
