#include "codegen/dot_products.hpp"

#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace rabbet::codegen {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

/// Versions of LLVM disagree on the element types of these intrinsics.
Value* call(IRBuilder& builder, intrinsic::ID id, std::vector<Value*> arguments) {
  llvm::FunctionType* type = intrinsic::getType(builder.getContext(), id);
  for (unsigned i = 0; i < arguments.size(); ++i)
    arguments[i] = builder.CreateBitCast(arguments[i], type->getParamType(i));
  return builder.CreateIntrinsic(type->getReturnType(), id, arguments);
}

/// NEON's way with 16-bit parts, and any machine's with what is compiled for another.
Value* part_by_part(IRBuilder& builder, DType part, Value* a, Value* b, Value* sum) {
  const std::int64_t bits = 8 * size_of(part);
  for (std::int64_t above = 0; above < 32; above += bits) {
    const auto widen = [&](Value* word, bool is_signed) {
      Value* high = builder.CreateShl(word, above);
      if (part == DType::BF16)
        return builder.CreateBitCast(builder.CreateAnd(high, 0xffff0000), sum->getType());
      return is_signed ? builder.CreateAShr(high, 32 - bits) : builder.CreateLShr(high, 32 - bits);
    };
    Value* left = widen(a, part == DType::I16);
    Value* right = widen(b, true);
    sum = part == DType::BF16 ? builder.CreateFAdd(sum, builder.CreateFMul(left, right))
                              : builder.CreateAdd(sum, builder.CreateMul(left, right));
  }
  return sum;
}

/// Null where the platform has no instruction for it.
Value* on_x86(IRBuilder& builder, const Platform& platform, DType part, Value* a, Value* b, Value* sum) {
  const bool is_wide = platform.vector_bytes == 64;
  if (part == DType::I16) {
    return builder.CreateAdd(
        sum,
        call(builder, is_wide ? intrinsic::x86_avx512_pmaddw_d_512 : intrinsic::x86_avx2_pmadd_wd, {a, b}));
  }
  if (part == DType::I8 && platform.has_byte_dots) {
    return call(builder, is_wide ? intrinsic::x86_avx512_vpdpbusd_512 : intrinsic::x86_avx512_vpdpbusd_256,
                {sum, a, b});
  }
  if (part == DType::BF16 && platform.has_bf16_dots)
    return call(builder, intrinsic::x86_avx512bf16_dpbf16ps_512, {sum, a, b});
  return nullptr;
}

Value* on_arm(IRBuilder& builder, const Platform& platform, DType part, Value* a, Value* b, Value* sum) {
  if (part != DType::I8 || !platform.has_byte_dots) return nullptr;
  llvm::Type* bytes = llvm_type(builder, {DType::I8, 16});
  return builder.CreateIntrinsic(sum->getType(), intrinsic::aarch64_neon_usdot,
                                 {sum, builder.CreateBitCast(a, bytes), builder.CreateBitCast(b, bytes)});
}

}  // namespace

Value* dot_add(IRBuilder& builder, const Platform& platform, loop::Type type, DType part,
               llvm::ArrayRef<Value*> operands) {
  Value* a = operands[0];
  Value* b = operands[1];
  Value* sum = operands[2];
  if (type.lanes == platform.vector_bytes / 4) {
    const auto at_once = platform.llvm_triple.starts_with("aarch64") ? on_arm : on_x86;
    if (Value* result = at_once(builder, platform, part, a, b, sum)) return result;
  }
  return part_by_part(builder, part, a, b, sum);
}

}  // namespace rabbet::codegen
