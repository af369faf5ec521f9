#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "schedule/loop/emitters.hpp"

namespace rabbet::loop {

Kernel emit_kernel(const schedule::Stage& stage) {
  return std::visit(
      Overloaded{[&](const auto& how) { return emit(stage, how); },
                 [](const schedule::Packaged&) -> Kernel { bug("a package has its own kernels"); }},
      stage.strategy);
}

}  // namespace rabbet::loop
