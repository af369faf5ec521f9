#pragma once

#include "base/platform.hpp"
#include "ir/builder.hpp"

namespace rabbet::passes {

/// Where both factors of a product are 8-bit codes less a zero point, and perhaps times a scale, multiplies
/// the codes and corrects the sum afterwards. That covers the integer operators, and products between
/// DequantizeLinear nodes.
ir::Program use_integer_products(const ir::Program& program, Assumptions& assumptions,
                                 const Platform& platform);

}  // namespace rabbet::passes
