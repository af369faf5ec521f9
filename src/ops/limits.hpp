#pragma once

#include "base/error.hpp"
#include "rabbet/tensor.hpp"

namespace rabbet::ops {

inline void require_possible_rank(std::size_t rank) {
  if (rank > Dims::max_rank) unsupported("a result with {} axes; the limit is {}", rank, Dims::max_rank);
}

}  // namespace rabbet::ops
