#pragma once

#include "base/platform.hpp"
#include "rabbet/tiling.hpp"

namespace rabbet::packages {

/// The processor that Rabbet generates and tiles its own kernels for, as a tiling function sees it.
tiling::Platform describe_cpu(const Platform& target, int threads);

}  // namespace rabbet::packages
