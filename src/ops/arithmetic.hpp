#pragma once

// Elementwise functions that other operators are built from.

#include "ir/elementwise.hpp"

namespace rabbet::ops {

inline ir::Value abs(ir::Value x) { return apply(ir::Op::Abs, x); }
inline ir::Value floor(ir::Value x) { return apply(ir::Op::Floor, x); }
inline ir::Value ceil(ir::Value x) { return apply(ir::Op::Ceil, x); }
/// A half goes to the even neighbour.
inline ir::Value round(ir::Value x) { return apply(ir::Op::Round, x); }
inline ir::Value sqrt(ir::Value x) { return apply(ir::Op::Sqrt, x); }
inline ir::Value exp(ir::Value x) { return apply(ir::Op::Exp, x); }
inline ir::Value log(ir::Value x) { return apply(ir::Op::Log, x); }
inline ir::Value tanh(ir::Value x) { return apply(ir::Op::Tanh, x); }
inline ir::Value cos(ir::Value x) { return apply(ir::Op::Cos, x); }
inline ir::Value square(ir::Value x) { return x * x; }
inline ir::Value is_nan(ir::Value x) { return ~equal(x, x); }
inline ir::Value clip(ir::Value x, const ir::Operand& low, const ir::Operand& high) {
  return minimum(maximum(x, low), high);
}

/// Of floats. Small whole and half exponents become products and roots.
ir::Value power(ir::Value x, double exponent);
/// x * factor, or just x if the factor is 1.
ir::Value scaled(ir::Value x, double factor);

}  // namespace rabbet::ops
