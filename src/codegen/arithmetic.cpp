#include "codegen/arithmetic.hpp"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include <cmath>

#include "base/dtype.hpp"
#include "base/error.hpp"

namespace rabbet::codegen {
namespace {

using ir::Op;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

/// LLVM's own saturating conversions take a vector apart.
Value* saturate(IRBuilder& builder, Value* x, loop::Type to) {
  const bool is_signed = is_signed_integer(to.dtype);
  const auto width = static_cast<unsigned>(8 * size_of(to.dtype));
  const double past_end = std::ldexp(1, static_cast<int>(is_signed ? width - 1 : width));
  const auto number = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  const auto convert = [&](Value* value, DType dtype) {
    llvm::Type* type = llvm_type(builder, {dtype, to.lanes});
    return is_signed_integer(dtype) ? builder.CreateFPToSI(value, type) : builder.CreateFPToUI(value, type);
  };
  Value* low = number(is_signed ? -past_end : 0);
  if (is_signed) x = builder.CreateSelect(builder.CreateFCmpUNO(x, x), number(0), x);
  x = builder.CreateSelect(builder.CreateFCmpOGT(x, low), x, low);
  llvm::Type* type = llvm_type(builder, to);
  if (width < 32) {
    Value* high = number(past_end - 1);
    return builder.CreateTrunc(
        convert(builder.CreateSelect(builder.CreateFCmpOLT(x, high), x, high), DType::I32), type);
  }
  const llvm::APInt most =
      is_signed ? llvm::APInt::getSignedMaxValue(width) : llvm::APInt::getMaxValue(width);
  return builder.CreateSelect(builder.CreateFCmpOLT(x, number(past_end)), convert(x, to.dtype),
                              llvm::ConstantInt::get(type, most));
}

Value* convert(IRBuilder& builder, Value* x, DType from, loop::Type to) {
  llvm::Type* type = llvm_type(builder, to);
  Value* zero = llvm::Constant::getNullValue(x->getType());
  if (to.dtype == DType::Bool)
    return is_float(from) ? builder.CreateFCmpUNE(x, zero) : builder.CreateICmpNE(x, zero);
  if (is_float(from)) return is_float(to.dtype) ? builder.CreateFPCast(x, type) : saturate(builder, x, to);
  if (!is_float(to.dtype)) return builder.CreateIntCast(x, type, is_signed_integer(from));
  return is_signed_integer(from) ? builder.CreateSIToFP(x, type) : builder.CreateUIToFP(x, type);
}

Value* call_c_library(IRBuilder& builder, std::string_view name, llvm::ArrayRef<Value*> operands) {
  llvm::Type* type = operands[0]->getType();
  llvm::Type* element = type->getScalarType();
  const llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      std::string(name) + (element->isFloatTy() ? "f" : ""),
      llvm::FunctionType::get(element, std::vector(operands.size(), element), false));
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (vector == nullptr) return builder.CreateCall(callee, operands);
  Value* result = llvm::PoisonValue::get(type);
  for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
    std::vector<Value*> scalars;
    for (Value* operand : operands) scalars.push_back(builder.CreateExtractElement(operand, lane));
    result = builder.CreateInsertElement(result, builder.CreateCall(callee, scalars), lane);
  }
  return result;
}

/// The select is one machine instruction, which keeps a NaN in `a`. Against a constant, that is all it takes.
Value* extremum(IRBuilder& builder, Op op, Value* a, Value* b) {
  if (llvm::isa<llvm::Constant>(a)) std::swap(a, b);
  Value* result =
      builder.CreateSelect(op == Op::Max ? builder.CreateFCmpOGT(b, a) : builder.CreateFCmpOLT(b, a), b, a);
  return builder.CreateSelect(builder.CreateFCmpUNO(b, b), b, result);
}

Value* on_floats(IRBuilder& builder, Op op, llvm::ArrayRef<Value*> operands) {
  Value* a = operands.front();
  Value* b = operands.back();
  switch (op) {
    case Op::Neg: return builder.CreateFNeg(a);
    case Op::Abs: return builder.CreateUnaryIntrinsic(intrinsic::fabs, a);
    case Op::Floor: return builder.CreateUnaryIntrinsic(intrinsic::floor, a);
    case Op::Ceil: return builder.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case Op::Round: return builder.CreateUnaryIntrinsic(intrinsic::roundeven, a);
    case Op::Sqrt: return builder.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case Op::Add: return builder.CreateFAdd(a, b);
    case Op::Sub: return builder.CreateFSub(a, b);
    case Op::Mul: return builder.CreateFMul(a, b);
    case Op::Div: return builder.CreateFDiv(a, b);
    case Op::Rem: return builder.CreateFRem(a, b);
    case Op::Min:
    case Op::Max: return extremum(builder, op, a, b);
    case Op::Equal: return builder.CreateFCmpOEQ(a, b);
    case Op::Less: return builder.CreateFCmpOLT(a, b);
    case Op::LessEqual: return builder.CreateFCmpOLE(a, b);
    default: return call_c_library(builder, name_of(op), operands);
  }
}

/// LLVM leaves a shift by the width or more undefined.
Value* shift(IRBuilder& builder, Op op, bool is_signed, Value* a, Value* count) {
  Value* last = llvm::ConstantInt::get(a->getType(), a->getType()->getScalarSizeInBits() - 1);
  Value* in_range = builder.CreateICmpULE(count, last);
  count = builder.CreateSelect(in_range, count, last);
  if (op == Op::ShiftRight && is_signed) return builder.CreateAShr(a, count);
  Value* shifted = op == Op::ShiftLeft ? builder.CreateShl(a, count) : builder.CreateLShr(a, count);
  return builder.CreateSelect(in_range, shifted, llvm::Constant::getNullValue(a->getType()));
}

/// The program has checked its divisors, but the unused lanes of a vector may hold zeros, which would trap.
Value* divide(IRBuilder& builder, Op op, bool is_signed, Value* a, Value* b) {
  if (b->getType()->isVectorTy())
    b = builder.CreateSelect(builder.CreateIsNull(b), llvm::ConstantInt::get(b->getType(), 1), b);
  if (op == Op::Div) return is_signed ? builder.CreateSDiv(a, b) : builder.CreateUDiv(a, b);
  return is_signed ? builder.CreateSRem(a, b) : builder.CreateURem(a, b);
}

Value* on_integers(IRBuilder& builder, Op op, bool is_signed, Value* a, Value* b) {
  switch (op) {
    case Op::Neg: return builder.CreateNeg(a);
    case Op::Abs: return is_signed ? builder.CreateBinaryIntrinsic(intrinsic::abs, a, builder.getFalse()) : a;
    case Op::Not: return builder.CreateNot(a);
    case Op::Add: return builder.CreateAdd(a, b);
    case Op::Sub: return builder.CreateSub(a, b);
    case Op::Mul: return builder.CreateMul(a, b);
    case Op::Div:
    case Op::Rem: return divide(builder, op, is_signed, a, b);
    case Op::Min: return builder.CreateBinaryIntrinsic(is_signed ? intrinsic::smin : intrinsic::umin, a, b);
    case Op::Max: return builder.CreateBinaryIntrinsic(is_signed ? intrinsic::smax : intrinsic::umax, a, b);
    case Op::And: return builder.CreateAnd(a, b);
    case Op::Or: return builder.CreateOr(a, b);
    case Op::Xor: return builder.CreateXor(a, b);
    case Op::ShiftLeft:
    case Op::ShiftRight: return shift(builder, op, is_signed, a, b);
    case Op::Equal: return builder.CreateICmpEQ(a, b);
    case Op::Less: return is_signed ? builder.CreateICmpSLT(a, b) : builder.CreateICmpULT(a, b);
    case Op::LessEqual: return is_signed ? builder.CreateICmpSLE(a, b) : builder.CreateICmpULE(a, b);
    default: bug("a mathematical function on integers");
  }
}

}  // namespace

llvm::Type* llvm_type(IRBuilder& builder, loop::Type type) {
  llvm::Type* element = builder.getIntNTy(type.dtype == DType::Bool ? 1 : 8 * size_of(type.dtype));
  if (type.dtype == DType::F16) element = builder.getHalfTy();
  if (type.dtype == DType::F32) element = builder.getFloatTy();
  if (type.dtype == DType::F64) element = builder.getDoubleTy();
  return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
}

Value* apply(IRBuilder& builder, Op op, DType from, loop::Type result, llvm::ArrayRef<Value*> operands) {
  if (op == Op::Select) return builder.CreateSelect(operands[0], operands[1], operands[2]);
  if (op == Op::Cast) return convert(builder, operands[0], from, result);
  if (op == Op::Bitcast) return builder.CreateBitCast(operands[0], llvm_type(builder, result));
  if (is_float(from)) return on_floats(builder, op, operands);
  return on_integers(builder, op, is_signed_integer(from), operands.front(), operands.back());
}

Value* scale(IRBuilder& builder, const Platform& platform, loop::Type type, Value* x, Value* exponent) {
  if (platform.vector_bytes == 64 && type.lanes == 16) {
    constexpr int current_rounding = 4;
    return builder.CreateIntrinsic(
        x->getType(), intrinsic::x86_avx512_mask_scalef_ps_512,
        {x, exponent, x, builder.getInt16(0xffff), builder.getInt32(current_rounding)});
  }
  // In two halves, each of which is a normal number.
  llvm::Type* integers = llvm_type(builder, {DType::I32, type.lanes});
  Value* whole = builder.CreateFreeze(builder.CreateFPToSI(exponent, integers));
  Value* half = builder.CreateAShr(whole, 1);
  for (Value* part : {half, builder.CreateSub(whole, half)}) {
    Value* bits = builder.CreateShl(builder.CreateAdd(part, llvm::ConstantInt::get(integers, 127)), 23);
    x = builder.CreateFMul(x, builder.CreateBitCast(bits, x->getType()));
  }
  return x;
}

}  // namespace rabbet::codegen
