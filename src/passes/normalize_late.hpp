#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Turns softmax(s) @ v into (exp(s - max) @ v) / sum. In attention that divides the short rows of the result
/// instead of the long rows of the scores, and the probabilities are never stored.
ir::Program normalize_late(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
