#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// As ir::view with a fill of 0, but so that the source need not be a copy of its own: it reads from beneath
/// a border of zeros, and from beneath a rectifier whose argument has other users. `users` counts those by
/// node.
ir::Value view_of_origin(ir::Value source, const Shape& shape, std::vector<Expr> index, const Expr& valid,
                         const std::vector<int>& users);

}  // namespace rabbet::passes
