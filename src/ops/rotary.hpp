#pragma once

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// Rotates pairs of the first elements of each head of x, which is [batch, heads, length, size]. The cosines
/// and the sines are [batch, length, pairs]. A pair is two neighbours if `interleaved`, and else one element
/// from each half.
Value rotate(Value x, Value cosines, Value sines, bool interleaved);

/// The rows of a table of cosines or sines at these positions.
Value rows_at(Value table, Value positions);

}  // namespace rabbet::ops
