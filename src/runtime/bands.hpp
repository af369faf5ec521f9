#pragma once

// How far each chain of a sweep gets in each turn, once the sizes are known. No row is computed twice, and
// none of it changes a result.

#include "runtime/executable.hpp"

namespace rabbet::runtime {

struct Stretch {
  std::int64_t size() const { return end - begin; }

  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct Band {
  std::vector<Stretch> rows;   ///< By chain.
  std::vector<Stretch> bytes;  ///< By buffer: the strip that must be in memory meanwhile, if it has one.
};

std::vector<Band> cut_into_bands(const Sweep& sweep, std::span<const std::int64_t> values, int threads);

}  // namespace rabbet::runtime
