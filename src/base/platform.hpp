#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rabbet {

/// What code generation and tiling need to know of a processor.
struct Platform {
  /// One of those in platform.cpp; or empty, for the best that this machine has.
  static Platform named(std::string_view name);

  /// Whether this machine can run its code.
  bool runs_here() const;

  std::string name;
  std::string llvm_triple;
  std::string llvm_cpu;
  std::string llvm_features;
  std::int64_t vector_bytes = 0;
  std::int64_t vector_registers = 0;
  bool has_byte_dots = false;     ///< One instruction adds four products of bytes to each lane.
  bool has_bf16_dots = false;     ///< One adds two products of bfloat16.
  bool has_spare_adders = false;  ///< Additions run beside the multiply-adds, in units of their own.
};

/// Bytes of the cache that a core of this machine has to itself. It steers tiling per call, never the code.
std::int64_t private_cache_bytes();

/// How many threads the process can run at once, given its affinity mask and its cgroup's CPU quota.
int available_cpus();

}  // namespace rabbet
