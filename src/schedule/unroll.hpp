#pragma once

// A stage that takes its values from an ir::Stack computes a whole tile of them at each point of its loops.

#include "schedule/inliner.hpp"
#include "schedule/layout.hpp"

namespace rabbet::schedule {

/// One element of the tile. Past the tensor's edge it is not valid.
struct TileElement {
  Position position;
  Expr valid = 1;
};

/// Adds to `stage` the loops over the tiles of a tensor, and returns a tile's elements. In each of them
/// `choice`, which is in terms of the `plain` position, is a constant. Nothing, if no tiling does that.
std::optional<std::vector<TileElement>> unroll_choice(Stage& stage, const Shape& shape, const Layout& layout,
                                                      const Position& plain, const Expr& choice);

}  // namespace rabbet::schedule
