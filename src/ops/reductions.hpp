#pragma once

// Reductions that other operators are built from. The reduced axes stay, with size 1.

#include "ops/arguments.hpp"

namespace rabbet::ops {

Value sum(Value x, const Axes& axes);
Value mean(Value x, const Axes& axes);
Value greatest(Value x, const Axes& axes);
/// The p-th root of the sum of the p-th powers of the magnitudes.
Value norm(Value x, const Axes& axes, std::int64_t p);

/// log(sum(exp(shifted))), where the greatest of `shifted` is 0. It is accurate even when the others are
/// tiny.
Value log_of_sum_of_powers(Value shifted, const Axes& axes);
/// log(x), by the function above if x is such a sum, as in a log-softmax that is spelled out.
Value accurate_log(Value x);

/// Where x holds the extreme that was found in it, which is NaN if there is any.
Value attains(Value x, Value extreme);
/// The position of the first or the last extreme along the axis, for Min or Max.
Value position_of_extreme(ir::Op op, Value x, int axis, bool last = false);

}  // namespace rabbet::ops
