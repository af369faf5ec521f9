#include "schedule/loop/parts.hpp"

#include "base/algorithm.hpp"

namespace rabbet::loop {
namespace {

using schedule::Tiled;

/// The steps in a part of the sum. Short parts have half the rounding error, and keep the weights in the
/// first-level cache for the few tiles that want them. Long ones are 5% faster in a large matrix product.
Expr part_length_of(const Stage& stage) {
  constexpr std::int64_t long_part = 384;
  constexpr std::int64_t many_rows = 48;
  const auto& tile = std::get<Tiled>(stage.strategy);
  if (tile.skips_zeros()) return 1;
  if (tile.pairs()) return select(stage.rows() >= many_rows, long_part / 3, short_part / 3);
  const bool is_one_matrix = stage.inner.size() == 1 && std::ssize(stage.axes) == stage.row_rank + 1;
  if (!is_one_matrix || !tile.prefetches_weights || tile.right != Tiled::Right::Packed) return short_part;
  return select(stage.rows() >= many_rows && stage.inner[0].extent >= long_part, long_part, short_part);
}

}  // namespace

Parts::Parts(Stage& stage) {
  std::vector<Axis> inner = stage.inner;
  while (inner.size() < 2) inner.insert(inner.begin(), stage.new_axis(1));
  run = inner.end()[-2];
  step = inner.back();
  const Expr part_length = part_length_of(stage);
  const Expr length = max(step.extent, 1);
  const Axis piece = stage.new_axis(ceil_div(length, part_length));
  // Pieces are even, unless they are to be whole squares.
  const bool is_packed_late = std::get<Tiled>(stage.strategy).right == Tiled::Right::PackedLate;
  const Expr piece_length = is_packed_late ? part_length : ceil_div(length, piece.extent);
  const Expr group_length = min(max(floor_div(part_length, length), 1), most_runs);
  const Axis group = stage.new_axis(max(ceil_div(run.extent, group_length), 1));

  // An empty sum still has one part, so that the epilogue runs.
  for (const Axis& axis : std::span(inner).first(inner.size() - 2))
    axes.push_back({axis.id, max(axis.extent, 1)});
  append(axes, std::array{group, piece});
  first_run = group.index() * group_length;
  first_step = piece.index() * piece_length;
  runs = select(product(extents_of(inner)) > 0, min(group_length, run.extent - first_run), 0);
  steps = min(piece_length, step.extent - first_step);
}

}  // namespace rabbet::loop
