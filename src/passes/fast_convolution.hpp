#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Gives convolutions of stride 1 fewer multiplications: Winograd's method for 2x2 to 3x3 filters, and
/// Toom-Cook for 1-D ones of any length and dilation. Each becomes three steps over tiles of outputs, which
/// run as one chain: a transform of the input, a batch of products with transformed weights, and a transform
/// back.
///
/// The transforms would smear a NaN or an infinity over its tile, so a result that is not finite has the
/// slice redone without this pass.
ir::Program use_fast_convolutions(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
