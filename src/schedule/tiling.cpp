#include "schedule/tiling.hpp"

#include <algorithm>

#include "base/checked.hpp"
#include "base/platform.hpp"

namespace rabbet::schedule {
namespace {

/// Less work than this, about a microsecond, does not pay for a barrier and for moving data between cores.
constexpr double min_cycles_per_thread = 3000;
/// With this many rows, weights that miss the cache arrive as fast as they are used.
constexpr std::int64_t rows_to_hide_weights = 48;
/// With this many, packing the weights on the way adds a tenth.
constexpr std::int64_t rows_to_hide_packing = 240;
/// A multiple of the heights of the register tiles.
constexpr std::int64_t row_quantum = 24;

int threads_for(double cycles, int max_threads) {
  return static_cast<int>(std::clamp<double>(cycles / min_cycles_per_thread, 1, max_threads));
}

/// The share of the threads' time that is spent working.
double evenness(std::int64_t units, int threads) {
  return static_cast<double>(units) / static_cast<double>(round_up(units, threads));
}

std::int64_t rows_for_weights(const ChainLoad& load) {
  return load.packs_weights ? rows_to_hide_packing : rows_to_hide_weights;
}

bool streams_weights(const ChainLoad& load) { return load.weight_bytes > private_cache_bytes() / 2; }

}  // namespace

bool is_worth_a_team(double cycles) { return cycles > 20 * min_cycles_per_thread; }

std::optional<Split> split_chain(const ChainLoad& load, int max_threads) {
  const int threads = threads_for(load.cycles, max_threads);
  const bool enough_rows = streams_weights(load) ? load.rows >= threads * rows_for_weights(load)
                                                 : evenness(load.rows, threads) > 0.85;
  if (threads > 1 && !enough_rows) return std::nullopt;

  const std::int64_t share = ceil_div(load.rows, threads);
  const std::int64_t row_bytes = std::max<std::int64_t>(load.scratch_row_bytes, 1);
  std::int64_t tile = private_cache_bytes() / 4 / row_bytes;
  // More rows make the most of weights that are streamed, as long as the rows themselves stay in the cache.
  if (streams_weights(load)) tile = std::max(tile, std::min(4 * tile, 2 * rows_to_hide_weights));

  // And beyond that, where reading the weights again for each tile would cost more than reading the rows from
  // afar.
  tile = std::max(tile, std::min(load.weight_bytes / 4 / row_bytes, 3 * rows_to_hide_weights));
  if (load.packs_weights) tile = std::max(tile, rows_to_hide_packing);
  if (load.weight_bytes > 0) tile = std::max(tile, row_quantum);
  tile = ceil_div(share, ceil_div(share, std::max<std::int64_t>(tile, 1)));
  return Split{.threads = threads,
               .tile_rows = std::min(share, tile > row_quantum ? round_up(tile, row_quantum) : tile)};
}

Split split_stage(const ChainLoad& load, std::int64_t columns, int max_threads) {
  const int threads = threads_for(load.cycles, max_threads);
  // By columns each thread reads only its own weights, which is worth some unevenness.
  const double advantage = load.weight_bytes > 0 && load.rows < threads * rows_for_weights(load) ? 1.3 : 1;
  const bool by_columns = evenness(columns, threads) * advantage > evenness(load.rows, threads);
  return {static_cast<int>(std::min<std::int64_t>(threads, by_columns ? columns : load.rows)), by_columns,
          load.rows};
}

bool is_worth_repeating(const ChainLoad& load) {
  // What is lighter still is left to one thread, which saves a barrier.
  return load.cycles > min_cycles_per_thread / 10 && load.cycles < 4 * min_cycles_per_thread;
}

std::int64_t count_bands(std::int64_t bytes, int threads) {
  // Thinner ones gain no more than they lose to copying their edges. Threads also meet in each band.
  const std::int64_t band_bytes = (2 * std::int64_t{threads} - 1) << 20;
  constexpr std::int64_t most_bands = 1024;
  return std::clamp<std::int64_t>(ceil_div(bytes, band_bytes), 1, most_bands);
}

std::int64_t in_whole_tiles(std::int64_t rows, std::int64_t usual_rows) {
  return usual_rows >= 4 * row_quantum ? round_up(rows, row_quantum) : rows;
}

}  // namespace rabbet::schedule
