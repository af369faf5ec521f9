#pragma once

// What the tile routines are written with.

#include "schedule/loop/tile_routine.hpp"

namespace rabbet::loop {

/// The vectors of a tile's sums, row by row.
using Sums = std::vector<Variable>;

class TileFrame {
 public:
  explicit TileFrame(const schedule::Stage& stage);

  std::int64_t vector_bytes() const { return tile.lanes * size_of(vector.dtype); }
  std::int64_t row_bytes() const { return tile.sums_stride() * size_of(vector.dtype); }
  /// Of the right factor.
  std::int64_t step_bytes() const { return tile.panel() * tile.depth * size_of(right_dtype); }
  bool takes_words() const {
    return tile.depth > 1 && tile.summing == ir::Summing::Plain && tile.lanes_per_column == 1;
  }

  Val load_left(Address address);
  Val load_right(Val step, int position);

  Sums zeros(int rows);
  /// Brings the lanes from the order in which they were loaded to that of the columns.
  Sums in_columns(Sums sums) const;
  void store(const Sums& sums, Val to);
  /// Stores them, added to what is there if the call asks for that.
  void deliver(const Sums& sums, Val to);

  const schedule::Tiled& tile;
  Type vector;
  DType right_dtype;
  Builder builder;
  TileCall call;

 private:
  bool loads_alternate_columns() const;
};

void emit_dense_tile(TileFrame& frame);
void emit_sparse_tile(TileFrame& frame);

}  // namespace rabbet::loop
