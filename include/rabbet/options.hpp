#pragma once

#include <cstdint>
#include <string>

namespace rabbet {

struct Options {
  /// The most threads that one call uses. 0 means RABBET_NUM_THREADS, or else all that the process may use.
  int threads = 0;
  /// The instruction set to compile for: "avx512" or "avx2". Empty means RABBET_TARGET, or else the host's.
  std::string target;
};

struct Stats {
  std::int64_t compiles = 0;         ///< Variants built because no guard matched.
  std::int64_t specializations = 0;  ///< Variants built in the background for a hot signature.
  std::int64_t disk_hits = 0;        ///< Variants loaded from the disk cache.
  std::int64_t guard_misses = 0;     ///< Look-ups that had variants to try and matched none.
  std::int64_t evictions = 0;
  std::int64_t slices = 0;    ///< Execution points that have been reached.
  std::int64_t variants = 0;  ///< Variants in memory now.
};

}  // namespace rabbet
