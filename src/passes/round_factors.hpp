#pragma once

#include "base/platform.hpp"
#include "ir/builder.hpp"

namespace rabbet::passes {

/// For precision "bf16": rounds the weights of float32 products, and the other factor too where the platform
/// then multiplies twice as fast. Sums, and all that is not such a product, stay in float32.
ir::Program round_factors(const ir::Program& program, Assumptions& assumptions, const Platform& platform);

}  // namespace rabbet::passes
