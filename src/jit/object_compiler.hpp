#pragma once

#include "base/platform.hpp"
#include "runtime/fork_safe_mutex.hpp"
#include "schedule/loop/function.hpp"

#include <map>

namespace rabbet::jit {

using Objects = std::vector<std::string>;

/// Compiles functions in parallel. The routines that kernels call are large, few, and much the same in all of
/// a model's slices and variants, so it keeps their objects. Any number of threads may use it at once.
class ObjectCompiler {
 public:
  Objects compile(const std::map<std::string, loop::Function>& functions, const Platform& platform,
                  int threads);

 private:
  std::string routine(const loop::Function& function, const Platform& platform);

  runtime::ForkSafeMutex mutex_;
  std::map<std::pair<std::string, std::string>, std::string> routines_;  ///< By platform and name.
};

}  // namespace rabbet::jit
