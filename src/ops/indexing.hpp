#pragma once

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// For each axis of `shape`, the positions along it: where a gather reads what it only passes through.
Values own_positions(ir::Builder& builder, const Shape& shape);

/// The data with one axis replaced by the axes of `positions`, which are int64 and in range.
Value gather_along(Value data, int axis, Value positions);

/// The same for the user's indices, which are checked.
Value look_up(Value data, int axis, Value indices);

}  // namespace rabbet::ops
