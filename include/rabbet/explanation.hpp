#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rabbet/error.hpp"

namespace rabbet {

/// What a model has compiled so far, and why.
struct Explanation {
  struct Kernel {
    std::string kind;                ///< "product", "reduction", "elementwise", "ordered" or "package".
    std::int64_t chain = 0;          ///< The kernels of a chain run together, a few rows at a time.
    std::vector<std::string> nodes;  ///< The nodes of the graph that it fuses.
  };

  /// A temporary in the arena.
  struct Buffer {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    std::int64_t first_kernel = 0;  ///< The first and the last that touch it.
    std::int64_t last_kernel = 0;
    bool is_scratch = false;  ///< It stays within its chain. Each thread may have its own.
  };

  struct Variant {
    std::vector<std::string> guard;    ///< Conditions such as "x.shape[1] % 4 == 0".
    std::vector<std::string> ends;     ///< Why the slice ends. Empty if it reaches the graph's outputs.
    std::optional<std::int64_t> next;  ///< The slice that follows, once a call has reached it.
    std::vector<std::int64_t> bodies;  ///< The slices that start the bodies of its Loop and Scan nodes.
    std::vector<Kernel> kernels;
    std::vector<Buffer> buffers;               ///< For the sizes that it was compiled on.
    std::vector<std::string> specializations;  ///< The sizes that each has as constants.
    std::int64_t hits = 0;
    std::int64_t code_bytes = 0;
    std::int64_t arena_bytes = 0;  ///< For the sizes that it was compiled on.
    bool pinned = false;
  };

  struct Slice {
    std::string start;
    std::vector<Variant> variants;    ///< In the order in which they are tried.
    std::vector<std::string> misses;  ///< The latest, each with the condition that failed and the values.
  };

  std::vector<Slice> slices;
};

RABBET_API std::string to_string(const Explanation& explanation);

}  // namespace rabbet
