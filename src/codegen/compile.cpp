#include "codegen/compile.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "base/error.hpp"
#include "codegen/headroom.hpp"
#include "codegen/translate.hpp"

namespace rabbet::codegen {
namespace {

void initialize_llvm() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  const auto set = [](const char* name, const char* value) {
    if (llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name))
      option->addOccurrence(0, name, value);
  };
  // The loop IR chooses its own counters and addresses, hoists, shares and orders its instructions. These
  // passes would take a sixth of the compile time, and make the kernels no faster.
  for (const char* name :
       {"disable-lsr", "disable-constant-hoisting", "disable-machine-cse", "disable-machine-licm",
        "disable-postra-machine-licm", "disable-machine-sink", "disable-postra-machine-sink",
        "disable-copyprop", "disable-early-taildup", "disable-tail-duplicate", "disable-early-ifcvt",
        "disable-ssc", "disable-x86-domain-reassignment", "disable-x86-lea-opt", "x86-disable-avoid-SFB"})
    set(name, "true");
  for (const char* name : {"enable-misched", "x86-machine-combiner", "x86-cmov-converter"})
    set(name, "false");
}

std::unique_ptr<llvm::TargetMachine> make_machine(const Platform& platform, llvm::Module& module) {
#if LLVM_VERSION_MAJOR >= 21
  const llvm::Triple triple(platform.llvm_triple);
#else
  const std::string& triple = platform.llvm_triple;
#endif
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) unsupported("the target {}: {}", platform.name, error);
  std::unique_ptr<llvm::TargetMachine> machine(
      target->createTargetMachine(triple, platform.llvm_cpu, platform.llvm_features, {}, llvm::Reloc::PIC_,
                                  llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less));
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  return machine;
}

}  // namespace

std::string compile_object(std::span<const loop::Function* const> functions, const Platform& platform) {
  constexpr std::size_t bytes_per_instruction = 1024;
  std::size_t instructions = 0;
  for (const loop::Function* function : functions) instructions += function->instructions.size();
  require_headroom(instructions * bytes_per_instruction);

  static std::once_flag initialized;
  std::call_once(initialized, initialize_llvm);

  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("rabbet", context);
  const auto machine = make_machine(platform, module);
  for (const loop::Function* function : functions) translate(*function, module, platform);

  std::string complaint;
  llvm::raw_string_ostream complaints(complaint);
  if (llvm::verifyModule(module, &complaints)) bug(complaint);

  // No optimisation passes run: the loop IR is already simplified and vectorised.
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  ensure(!machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile),
         "LLVM cannot emit objects");
  passes.run(module);
  return std::string(object);
}

}  // namespace rabbet::codegen
