#include "schedule/loop/tile_routine.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"
#include "schedule/loop/emit.hpp"
#include "schedule/loop/tile_frame.hpp"

namespace rabbet::loop {

using schedule::Stage;
using schedule::Tiled;

std::string routine_name(const Stage& stage) {
  const auto& tile = std::get<Tiled>(stage.strategy);
  return fmt::format("tile_{}_{}_{}x{}x{}{}{}", name_of(stage[*stage.reduction()].dtype),
                     name_of(stage.right_factor().dtype), tile.rows, tile.panel(), tile.depth,
                     tile.lanes_per_column > 1 ? "_shared" : "",
                     tile.right == Tiled::Right::Strided ? "" : "_packed");
}

void call_routine(const Stage& stage, const TileCall& call) {
  call.sums.builder().call(routine_name(stage),
                           map_to_vector(tile_arguments, [&](auto member) { return call.*member; }));
}

Function emit_routine(const Stage& stage) {
  TileFrame frame(stage);
  frame.tile.skips_zeros() ? emit_sparse_tile(frame) : emit_dense_tile(frame);
  return frame.builder.finish(routine_name(stage));
}

}  // namespace rabbet::loop
