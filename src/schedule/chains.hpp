#pragma once

#include "schedule/stage.hpp"

namespace rabbet::schedule {

/// Stages with the same rows, or parts of them, in which a row reads only the same row of those before it. A
/// thread takes a few rows through the whole chain, with no barrier, and what passes between the stages stays
/// in its cache. That one rule fuses attention, softmax, normalisation, and a depthwise convolution with the
/// next.
struct Chain {
  std::vector<int> stages;  ///< Positions in Plan::stages.
  Expr rows;
  std::optional<Axis> step;
  /// Neighbours with the same sweep take turns, a band of rows each, so that a row finds the lines that it
  /// needs still in the cache.
  int sweep = -1;
};

struct Chains {
  std::vector<Chain> list;  ///< In an order in which they can run.
  /// For each buffer that never leaves its chain, the bytes of one row. Only the rows in flight need memory.
  std::vector<std::optional<Expr>> scratch_row_bytes;
  /// For each buffer, whether it never leaves its sweep. Only the strip in use needs memory.
  std::vector<bool> is_strip;
};

Chains form_chains(const Plan& plan);

/// Marks the accesses that are worth prefetching for: the first in a chain to each buffer from outside it.
void mark_streams(Plan& plan, const Chains& chains);

}  // namespace rabbet::schedule
