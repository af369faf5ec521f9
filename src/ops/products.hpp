#pragma once

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// NumPy's matmul, summed in the arithmetic dtype of the factors, which the result has too.
Value matmul(Value a, Value b);

/// With its last two axes exchanged, if it has two.
Value transposed(Value matrices);

}  // namespace rabbet::ops
