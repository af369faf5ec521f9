#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Many models are trained in bfloat16 and exported as float32. A large weight in which every element still
/// is a bfloat16 is kept as that, which changes no bit of a result, and halves what a product with few rows
/// waits for.
ir::Program narrow_weights(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
