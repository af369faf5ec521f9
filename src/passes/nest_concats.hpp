#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Where a concat is an earlier one with one more part, says so. A dense block's features then grow in one
/// buffer.
ir::Program nest_concats(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
