#pragma once

#include "base/platform.hpp"
#include "schedule/loop/function.hpp"

namespace llvm {
class Module;
}

namespace rabbet::codegen {

/// Adds the function to the module, one loop IR instruction at a time.
void translate(const loop::Function& function, llvm::Module& module, const Platform& platform);

}  // namespace rabbet::codegen
