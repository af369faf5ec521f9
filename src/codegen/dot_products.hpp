#pragma once

#include "codegen/arithmetic.hpp"

namespace rabbet::codegen {

/// Opcode::DotAdd. It never saturates.
llvm::Value* dot_add(IRBuilder& builder, const Platform& platform, loop::Type type, DType part,
                     llvm::ArrayRef<llvm::Value*> operands);

}  // namespace rabbet::codegen
