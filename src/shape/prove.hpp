#pragma once

#include "shape/expr.hpp"

namespace rabbet {

/// True only if a <= b for all values of the symbols and indices. Unlike a comparison of ranges, it knows
/// that an index is below its extent, and how a minimum or a quotient relates to its arguments.
bool always_at_most(const Expr& a, const Expr& b);

}  // namespace rabbet
