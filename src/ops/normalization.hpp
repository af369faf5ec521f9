#pragma once

// Normalisations that other operators are built from. They compute in the dtype of x.

#include "ops/arguments.hpp"

namespace rabbet::ops {

Value softmax(Value x, const Axes& axes);
Value log_softmax(Value x, const Axes& axes);

struct Normalized {
  Value result;
  Value mean;               ///< Left out if x was not centred.
  Value inverse_deviation;  ///< What x was multiplied by.
};

/// x divided by the root of its mean square over the axes.
Normalized rms_normalize(Value x, const Axes& axes, double epsilon);
/// The same, after the mean is taken off.
Normalized standardize(Value x, const Axes& axes, double epsilon);
/// x * scale + bias, which both broadcast to x. The bias may be left out.
Value affine(Value x, Value scale, Value bias);

}  // namespace rabbet::ops
