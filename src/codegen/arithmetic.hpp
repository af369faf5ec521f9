#pragma once

// The loop IR's types and elementwise operations in LLVM's terms.

#include <llvm/IR/IRBuilder.h>

#include "base/platform.hpp"
#include "schedule/loop/function.hpp"

namespace rabbet::codegen {

using IRBuilder = llvm::IRBuilder<>;

llvm::Type* llvm_type(IRBuilder& builder, loop::Type type);

/// The operands are of the dtype `from`, but for the condition of a Select.
llvm::Value* apply(IRBuilder& builder, ir::Op op, DType from, loop::Type result,
                   llvm::ArrayRef<llvm::Value*> operands);

/// Opcode::Scale, on float32.
llvm::Value* scale(IRBuilder& builder, const Platform& platform, loop::Type type, llvm::Value* x,
                   llvm::Value* exponent);

}  // namespace rabbet::codegen
