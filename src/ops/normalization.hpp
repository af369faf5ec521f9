#pragma once

// Normalisations that other operators are built from. They compute in the dtype of x.

#include "ops/arguments.hpp"

namespace rabbet::ops {

Value softmax(Value x, const Axes& axes);
Value log_softmax(Value x, const Axes& axes);

}  // namespace rabbet::ops
