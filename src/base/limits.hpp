#pragma once

// What this machine can do at best, measured in about 50 ms. Each figure is for all the threads together.

#include "base/platform.hpp"

namespace rabbet {

/// Float32 operations a second, in multiply-adds on the platform's vectors.
double measure_peak(const Platform& platform, int threads);

/// Bytes a second, reading so many again and again from whichever cache holds them.
double measure_bandwidth(std::int64_t bytes, int threads);

}  // namespace rabbet
