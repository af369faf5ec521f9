#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Computes the 1 + erf(c x) of GELU from the tail of the normal distribution, in half the operations. In
/// float32 the result is within 5e-7, and keeps the digits that the addition would cancel for negative x.
ir::Program shorten_gelu(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
