#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Multiplies where a sum of products is divided by a number, as attention's scores and quantised results
/// are. The one rounding more is lost among those of the sum.
ir::Program scale_by_reciprocals(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
