#pragma once

// How a chain's work is cut up for threads and caches, once the sizes are known. None of it changes a result.

#include <cstdint>
#include <optional>

namespace rabbet::schedule {

/// A window goes over all its rows with so many vectors of channels, so that it finds in the first-level
/// cache what it read for the line above.
inline constexpr std::int64_t window_columns = 4;

struct ChainLoad {
  std::int64_t rows = 0;
  std::int64_t scratch_row_bytes = 0;
  std::int64_t weight_bytes = 0;
  double cycles = 0;
  bool packs_weights = false;
};

struct Split {
  int threads = 1;
  bool by_columns = false;
  std::int64_t tile_rows = 0;  ///< How many rows go through the chain at a time.
  bool repeats = false;        ///< Every thread does all of it, for itself.
};

/// Whether a slice of so much work pays for waking other threads, and for waiting for them at its end.
bool is_worth_a_team(double cycles);

/// Gives each thread rows of its own for the whole chain, unless the rows are too few for that.
std::optional<Split> split_chain(const ChainLoad& load, int max_threads);

/// For a stage of a chain that could not be split whole. All its threads meet after it.
Split split_stage(const ChainLoad& load, std::int64_t columns, int max_threads);

/// Whether the stage is so light that repeating it costs a thread less than fetching it from another core.
bool is_worth_repeating(const ChainLoad& load);

/// For a sweep whose strips would take so many bytes if they were whole.
std::int64_t count_bands(std::int64_t bytes, int threads);

/// Rounds up a band's rows, if bands usually have so many that a few more do not matter.
std::int64_t in_whole_tiles(std::int64_t rows, std::int64_t usual_rows);

}  // namespace rabbet::schedule
