#include "schedule/loop/emitters.hpp"

namespace rabbet::loop {

Kernel emit_kernel(const schedule::Stage& stage) {
  return std::visit([&](const auto& how) { return emit(stage, how); }, stage.strategy);
}

}  // namespace rabbet::loop
