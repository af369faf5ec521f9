#pragma once

// One emitter for each strategy.

#include "schedule/loop/emit.hpp"

namespace rabbet::loop {

Kernel emit(const schedule::Stage& stage, const schedule::Vectorized& how);
Kernel emit(const schedule::Stage& stage, const schedule::Tiled& tile);
Kernel emit(const schedule::Stage& stage, const schedule::Ordered& how);

}  // namespace rabbet::loop
