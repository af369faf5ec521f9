#pragma once

// Far above what real models need. They bound the stack and the memory that a small file can ask for.

#include <cstdint>

#include "base/error.hpp"

namespace rabbet::onnx {

/// Subgraphs and function calls, one within another.
inline constexpr int max_nesting = 64;
/// Graphs, nodes, values and attributes together, with functions inlined.
inline constexpr std::int64_t max_parts = 2'000'000;
inline void require_few_parts(std::int64_t count) {
  if (count > max_parts) unsupported("more than {} nodes, values and attributes", max_parts);
}

/// Function bodies and the attributes passed to them, counted at each use.
inline constexpr std::int64_t max_inlined_bytes = std::int64_t{256} << 20;
/// One sparse tensor, made dense.
inline constexpr std::int64_t max_sparse_bytes = std::int64_t{4} << 30;

}  // namespace rabbet::onnx
