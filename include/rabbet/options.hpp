#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace rabbet {

/// For each executor, by its name, the values of its own options.
using ExecutorOptions = std::map<std::string, std::map<std::string, std::string>>;

struct Options {
  /// The most threads that one call uses. 0 means RABBET_NUM_THREADS, or else all that the process may use.
  int threads = 0;
  /// The instruction set to compile for, such as "avx512" or "avx2". Empty means RABBET_TARGET, or else the
  /// host's.
  std::string target;
  /// What the factors of matrix products and convolutions are rounded to: "f32", which leaves them alone, or
  /// "bf16".
  std::string precision = "f32";

  /// Where compiled code and packed weights are kept between processes. Without one it is RABBET_CACHE_DIR,
  /// or else "rabbet" in the user's cache folder. An empty path, or RABBET_CACHE_DIR=off, turns the cache
  /// off.
  std::optional<std::filesystem::path> cache_dir;

  /// For each slice, and for the model. Past either, the unpinned variants with the fewest recent hits leave.
  std::int64_t max_variants = 256;
  std::int64_t max_code_bytes = std::int64_t{256} << 20;

  /// Whether sizes that most calls have are compiled again, in the background, as constants.
  bool specialize = true;

  /// Whether a KV cache, or any output that comes back as the input that it extends, grows without a copy.
  /// Such outputs are then strided, and must not be written to: see `is_read_only`.
  bool extend_in_place = false;

  /// Splits the weights of matrix products among the ranks of an MPI job. Each must make the same calls.
  bool tensor_parallel = false;
  /// These are loaded with the model, such as {{"mpi", {{"timeout", "10"}}}}. Others are if a node needs
  /// them.
  ExecutorOptions executors;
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
