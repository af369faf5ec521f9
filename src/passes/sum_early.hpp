#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Turns a sum over the rows of x @ w into the sum of the rows of x, @ w. Pooling or a mean after a linear
/// layer then multiplies each window once. If the product has other users, it need not be stored for the
/// sum's sake.
ir::Program sum_early(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
