#pragma once

#include "ops/operation.hpp"
#include "packages/resolver.hpp"

namespace rabbet::ops {

/// As `lower`, for a node that a package serves, with its kernels or with an executor.
Values lower_packaged(Operation& operation, const packages::Resolver& resolver);

}  // namespace rabbet::ops
