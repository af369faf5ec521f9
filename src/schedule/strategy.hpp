#pragma once

#include "base/platform.hpp"
#include "schedule/stage.hpp"

namespace rabbet::schedule {

/// Chooses how each stage's loops run, and adds the stages that pack its operands for that. Every choice that
/// affects the order of a sum is made here, so code that is later emitted for known sizes gives the same
/// bits.
void choose_strategies(Plan& plan, const Platform& platform);

}  // namespace rabbet::schedule
