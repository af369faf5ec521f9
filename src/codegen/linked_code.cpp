#include "codegen/linked_code.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include "base/error.hpp"
#include "codegen/headroom.hpp"

namespace rabbet::codegen {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
  if (error) fail(ErrorKind::Internal, "cannot load compiled code: {}", llvm::toString(std::move(error)));
}

template <class T>
T check(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

}  // namespace

struct LinkedCode::Session {
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { llvm::consumeError(orc.endSession()); }

  orc::ExecutionSession orc{check(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer linker{orc, check(llvm::jitlink::InProcessMemoryManager::Create())};
};

LinkedCode::LinkedCode(std::span<const std::string> objects, std::span<const std::string> names) {
  constexpr std::size_t copies_of_an_object = 4;
  std::size_t bytes = 0;
  for (const std::string& object : objects) bytes += object.size();
  require_headroom(copies_of_an_object * bytes);

  session_ = std::make_unique<Session>();
  orc::JITDylib& library = session_->orc.createBareJITDylib("code");
  library.addGenerator(check(orc::DynamicLibrarySearchGenerator::Load("libm.so.6", '\0')));
  for (const std::string& object : objects)
    check(session_->linker.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
  for (const std::string& name : names)
    functions_.push_back(check(session_->orc.lookup({&library}, name)).getAddress().toPtr<void*>());
}

LinkedCode::~LinkedCode() = default;

}  // namespace rabbet::codegen
