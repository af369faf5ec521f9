#include "codegen/translate.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/memory.hpp"
#include "codegen/dot_products.hpp"

namespace rabbet::codegen {
namespace {

using llvm::Value;
using loop::Instruction;
using loop::Opcode;

llvm::Function* declare(llvm::Module& module, const std::string& name, std::size_t argument_count) {
  llvm::Type* integer = llvm::Type::getInt64Ty(module.getContext());
  auto* type = llvm::FunctionType::get(integer, std::vector(argument_count, integer), false);
  auto* function = llvm::cast<llvm::Function>(module.getOrInsertFunction(name, type).getCallee());
  function->setDoesNotThrow();
  function->setDSOLocal(true);
  return function;
}

class Translator {
 public:
  Translator(const loop::Function& source, llvm::Function* target, const Platform& platform)
      : source_(source),
        platform_(platform),
        target_(target),
        builder_(new_block()),
        entry_(builder_.GetInsertBlock()),
        values_(source.instructions.size()) {}

  void run() {
    llvm::BasicBlock* start = new_block();
    builder_.SetInsertPoint(start);
    translate_all(source_.body);
    builder_.CreateRet(builder_.getInt64(0));
    entry_.CreateBr(start);
    llvm::DominatorTree dominators(*target_);
    llvm::PromoteMemToReg(variables_, dominators);
  }

 private:
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(target_->getContext(), "", target_); }

  void translate_all(const std::vector<int>& ids) {
    for (const int id : ids) values_[id] = translate(id);
  }

  Value* translate(int id) {
    const Instruction& instruction = source_.instructions[id];
    const std::vector<Value*> in =
        map_to_vector(instruction.operands, [&](int operand) { return values_[operand]; });
    const loop::Type type = instruction.type;
    llvm::Type* result = llvm_type(builder_, type);
    const auto number = [&] { return std::get<std::int64_t>(instruction.number); };
    switch (instruction.opcode) {
      case Opcode::Constant:
        if (is_float(type.dtype)) return llvm::ConstantFP::get(result, std::get<double>(instruction.number));
        return llvm::ConstantInt::get(result, number(), is_signed_integer(type.dtype));
      case Opcode::Argument: return target_->getArg(number());
      case Opcode::Iota: return builder_.CreateStepVector(result);
      case Opcode::Splat: return builder_.CreateVectorSplat(type.lanes, in[0]);
      case Opcode::Shuffle:
        if (type.lanes == 1) return builder_.CreateExtractElement(in[0], instruction.shuffle[0]);
        return builder_.CreateShuffleVector(in[0], in[1], instruction.shuffle);
      case Opcode::Any: return builder_.CreateOrReduce(in[0]);
      case Opcode::Bits: {
        const int lanes = source_.instructions[instruction.operands[0]].type.lanes;
        return builder_.CreateZExt(builder_.CreateBitCast(in[0], builder_.getIntNTy(lanes)), result);
      }
      case Opcode::CountBits: return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, in[0]);
      case Opcode::LowestBit:
        return builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, in[0], builder_.getTrue());
      case Opcode::Apply:
        return apply(builder_, instruction.op, source_.instructions[instruction.operands.back()].type.dtype,
                     type, in);
      case Opcode::MultiplyAdd: {
        // LLVM overwrites the operand that was defined last, and a fence counts as a definition.
        Value* addend = number() == 1 ? builder_.CreateArithmeticFence(in[2], result) : in[2];
        return builder_.CreateIntrinsic(result, llvm::Intrinsic::fma, {in[0], in[1], addend});
      }
      case Opcode::DotAdd: return dot_add(builder_, platform_, type, static_cast<DType>(number()), in);
      case Opcode::Scale: return scale(builder_, platform_, type, in[0], in[1]);
      case Opcode::Load: return load(result, pointer(in[0], number()), in.size() > 1 ? in[1] : nullptr);
      case Opcode::Store: return store(in[1], pointer(in[0], number()), in.size() > 2 ? in[2] : nullptr);
      case Opcode::Prefetch: return prefetch(pointer(in[0], number()));
      case Opcode::Stack: {
        llvm::AllocaInst* memory = entry_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), number()));
        memory->setAlignment(llvm::Align(cache_line));
        return builder_.CreatePtrToInt(memory, result);
      }
      case Opcode::Variable: return variables_.emplace_back(entry_.CreateAlloca(result));
      case Opcode::Get: return builder_.CreateLoad(result, in[0]);
      case Opcode::Set: return builder_.CreateStore(in[1], in[0]);
      case Opcode::Loop: return loop(id, in[0], in[1], in[2]);
      case Opcode::If: return branch(in[0], [&] { translate_all(instruction.body); });
      case Opcode::Call:
        return builder_.CreateCall(declare(*target_->getParent(), instruction.callee, in.size()), in);
      case Opcode::Return: break;
    }
    builder_.CreateRet(in[0]);
    builder_.SetInsertPoint(new_block());
    return nullptr;
  }

  Value* pointer(Value* address, std::int64_t displacement) {
    Value* base = builder_.CreateIntToPtr(address, address->getType()->getWithNewType(builder_.getPtrTy()));
    return displacement == 0
               ? base
               : builder_.CreateGEP(builder_.getInt8Ty(), base, builder_.getInt64(displacement));
  }

  Value* as_vector(Value* scalar) { return builder_.CreateVectorSplat(1, scalar); }

  // Nothing is assumed to be aligned: inputs are read where the caller has them.
  Value* load(llvm::Type* type, Value* from, Value* mask) {
    Value* zero = llvm::Constant::getNullValue(type);
    if (from->getType()->isVectorTy())
      return builder_.CreateMaskedGather(type, from, llvm::Align(), mask, zero);
    if (mask == nullptr) return builder_.CreateAlignedLoad(type, from, llvm::Align());
    if (type->isVectorTy()) return builder_.CreateMaskedLoad(type, from, llvm::Align(), mask, zero);
    return builder_.CreateExtractElement(load(llvm::FixedVectorType::get(type, 1), from, as_vector(mask)),
                                         std::uint64_t{0});
  }

  Value* store(Value* value, Value* to, Value* mask) {
    if (to->getType()->isVectorTy()) return builder_.CreateMaskedScatter(value, to, llvm::Align(), mask);
    if (mask == nullptr) return builder_.CreateAlignedStore(value, to, llvm::Align());
    if (value->getType()->isVectorTy()) return builder_.CreateMaskedStore(value, to, llvm::Align(), mask);
    return store(as_vector(value), to, as_vector(mask));
  }

  Value* prefetch(Value* address) {
    constexpr int for_reading = 0;
    constexpr int first_level = 3;

    constexpr int data_cache = 1;
    return builder_.CreateIntrinsic(builder_.getVoidTy(), llvm::Intrinsic::prefetch,
                                    {address, builder_.getInt32(for_reading), builder_.getInt32(first_level),
                                     builder_.getInt32(data_cache)});
  }

  Value* branch(Value* condition, const std::function<void()>& body) {
    llvm::BasicBlock* taken = new_block();
    llvm::BasicBlock* after = new_block();
    builder_.CreateCondBr(condition, taken, after);
    builder_.SetInsertPoint(taken);
    body();
    builder_.CreateBr(after);
    after->moveAfter(builder_.GetInsertBlock());
    builder_.SetInsertPoint(after);
    return nullptr;
  }

  Value* loop(int id, Value* begin, Value* end, Value* step) {
    return branch(builder_.CreateICmpSLT(begin, end), [&] {
      llvm::BasicBlock* before = builder_.GetInsertBlock();
      llvm::BasicBlock* top = new_block();
      builder_.CreateBr(top);
      builder_.SetInsertPoint(top);
      llvm::PHINode* counter = builder_.CreatePHI(begin->getType(), 2);
      values_[id] = counter;
      translate_all(source_.instructions[id].body);
      Value* next = builder_.CreateAdd(counter, step);
      counter->addIncoming(begin, before);
      counter->addIncoming(next, builder_.GetInsertBlock());
      llvm::BasicBlock* done = new_block();
      builder_.CreateCondBr(builder_.CreateICmpSLT(next, end), top, done);
      builder_.SetInsertPoint(done);
    });
  }

  const loop::Function& source_;
  const Platform& platform_;
  llvm::Function* target_;
  IRBuilder builder_;
  IRBuilder entry_;
  std::vector<Value*> values_;
  std::vector<llvm::AllocaInst*> variables_;
};

}  // namespace

void translate(const loop::Function& function, llvm::Module& module, const Platform& platform) {
  llvm::Function* target = declare(module, function.name, function.argument_count);
  const std::string vector_bits = std::to_string(8 * platform.vector_bytes);
  target->addFnAttr("prefer-vector-width", vector_bits);
  target->addFnAttr("min-legal-vector-width", vector_bits);
  Translator(function, target, platform).run();
}

}  // namespace rabbet::codegen
