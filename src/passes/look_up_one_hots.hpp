#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Turns the product of one-hot rows and finite weights, as TensorFlow and JAX write an embedding, into a
/// gather.
ir::Program look_up_one_hots(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
