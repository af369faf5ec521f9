#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Makes the constant factor of each contraction its right one, which is the one that is packed, so that what
/// follows has one case to handle.
ir::Program put_weights_on_the_right(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
