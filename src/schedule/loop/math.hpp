#pragma once

// The common functions on float32, as inline vector code. The coefficients are minimax fits. NaN, infinities
// and subnormal numbers behave as in the C library. The largest errors, in units in the last place:
//
//   fmod                 0
//   exp, log, sin, cos   2
//   log1p, atan          2
//   erf                  5, and 1 where |x| > 2
//   tanh                 7

#include "schedule/loop/builder.hpp"

namespace rabbet::loop {

/// As `apply`, but the functions above are expanded. The others, and all on float64, call the C library.
Val apply_inline(Op op, std::vector<Val> operands);

}  // namespace rabbet::loop
