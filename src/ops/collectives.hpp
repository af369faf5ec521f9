#pragma once

#include "ops/operation.hpp"

namespace rabbet::ops {

/// As `lower`, for a collective that has its token, in the process of this rank. The rules, shapes and
/// layouts are all here, so that an executor sees only flat buffers.
Values lower_collective(Operation& operation, std::int64_t rank, std::int64_t rank_count);

}  // namespace rabbet::ops
