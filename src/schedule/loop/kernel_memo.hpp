#pragma once

#include <unordered_map>

#include "schedule/loop/emit.hpp"

namespace rabbet::loop {

/// Emits a kernel once for all the stages that differ only in their buffers, as those of repeated layers do.
class KernelMemo {
 public:
  /// For a stage like an earlier one, the function has its name alone.
  Kernel kernel_for(const schedule::Stage& stage);

 private:
  std::unordered_map<Digest, Kernel>
      kernels_;  ///< Their buffers are numbered in the order of the stage's terms.
};

}  // namespace rabbet::loop
