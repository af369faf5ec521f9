#pragma once

#include <deque>
#include <map>

#include "base/platform.hpp"
#include "runtime/fork_safe_mutex.hpp"
#include "schedule/loop/function.hpp"

namespace rabbet::jit {

using Objects = std::vector<std::string>;

/// Compiles functions in parallel. A model's slices and variants call much the same routines, and where a
/// block repeats between cuts they have the same kernels. So it keeps its latest objects, and uses one again
/// if all that is in it is wanted. Any number of threads may use it at once.
class ObjectCompiler {
 public:
  using Functions = std::map<std::string, loop::Function>;

  /// Equal names must mean equal functions, except for the guard.
  Objects compile(const Functions& functions, const Platform& platform, int threads);

 private:
  struct Kept {
    std::string platform;
    std::vector<std::string> names;
    std::string object;
  };

  /// Takes the functions that those objects define out of `wanted`.
  Objects reuse(std::map<std::string, const loop::Function*>& wanted, const Platform& platform);
  void keep(Kept kept);

  runtime::ForkSafeMutex mutex_;
  std::deque<Kept> kept_;  ///< The latest first.
};

}  // namespace rabbet::jit
