#pragma once

// Runs a package's shape function on the tracer's symbolic sizes.

#include <map>

#include "ops/operation.hpp"
#include "packages/implementation.hpp"

namespace rabbet::ops {

struct PackagedOutput {
  ir::CallArgument form;
  std::map<int, int> counters;  ///< By axis, where the form has only a bound.
};

/// Has an entry for each position up to `output_count`. One that the function did not set has no dtype.
std::vector<PackagedOutput> run_shape_function(const Operation& operation,
                                               const packages::Implementation& implementation,
                                               std::span<const ir::CallArgument> inputs,
                                               std::size_t output_count);

}  // namespace rabbet::ops
