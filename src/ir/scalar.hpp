#pragma once

#include "ir/op.hpp"
#include "shape/assumptions.hpp"

namespace rabbet::ir {

/// A float that was computed from sizes. Exporters write "half the height" as a cast, a product and a floor.
struct Ratio {
  Expr numerator;
  std::int64_t denominator = 1;
};

/// One element at compile time: an integer or bool, a known float, or a symbolic one.
using Scalar = std::variant<Expr, double, Ratio>;

Scalar to_scalar(const Number& number);

/// The operation on operands that are `from`, as `to`, where that can be said exactly. It may assume that
/// sizes are small enough for the dtype.
std::optional<Scalar> apply_to_scalars(Assumptions& assumptions, Op op, DType from, DType to,
                                       std::span<const Scalar> operands);

}  // namespace rabbet::ir
