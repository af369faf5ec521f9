#include "packages/platforms.hpp"

namespace rabbet::packages {

tiling::Platform describe_cpu(const Platform& target, int threads) {
  return {.name = target.name,
          .family = "cpu",
          .cores = threads,
          .vector_cores = threads,
          .vector_bytes = target.vector_bytes,
          .vector_registers = target.vector_registers,
          .ub_bytes = private_cache_bytes()};
}

}  // namespace rabbet::packages
