#pragma once

// The weight of a neighbour, by its distance from the point that is wanted.

#include "ops/arithmetic.hpp"

namespace rabbet::ops {

inline ir::Value linear_weight(ir::Value distance) { return maximum(1 - abs(distance), 0); }

/// Keys's cubic convolution, whose slope at distance 1 is `a`.
inline ir::Value cubic_weight(ir::Value distance, double a) {
  const ir::Value d = abs(distance);
  const ir::Value near = (d * (a + 2) - (a + 3)) * d * d + 1;
  const ir::Value far = (d - 1) * square(d - 2) * a;
  return where(d <= 1, near, where(d >= 2, 0, far));
}

}  // namespace rabbet::ops
