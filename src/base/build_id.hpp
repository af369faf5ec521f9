#pragma once

#include "base/digest.hpp"

namespace rabbet {

/// Differs between any two builds of the library or program that this code is in.
Digest build_id();

}  // namespace rabbet
