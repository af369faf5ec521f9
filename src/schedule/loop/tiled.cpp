// Matrix products and dense or grouped convolutions, which differ only in their offsets:
//
//   for each batch, and each block of its rows:
//     note where each row starts
//     for each panel of columns:
//       for each part of the sum:
//         pack that part of the panel, if it is packed late
//         for each tile of rows:
//           call the tile routine
//           after the last part, run the epilogue on the tile

#include "schedule/loop/emitters.hpp"
#include "schedule/loop/panels.hpp"
#include "schedule/loop/tile_routine.hpp"
#include "shape/analysis.hpp"

namespace rabbet::loop {
namespace {

using schedule::Term;
using schedule::Tiled;

/// The rows that go past each panel together. They, and their partial sums, stay in the cache meanwhile.
/// Packing late is done anew for each block, so then there are more.
std::int64_t block_rows_of(const Tiled& tile) { return tile.right == Tiled::Right::PackedLate ? 384 : 192; }

/// Where a tile starts to prefetch, and how far it goes on at each step.
struct Prefetching {
  std::function<Val(Val tile, Val first_row)> start;
  Val stride;
};

class Product {
 public:
  Product(Stage stage, const Tiled& tile)
      : stage_(std::move(stage)),
        tile_(tile),
        left_(stage_[stage_[*stage_.reduction()].operands[0]]),
        right_(stage_.right_factor()),
        sums_bytes_(tile.sums_stride() * size_of(stage_[*stage_.reduction()].dtype)),
        step_bytes_(tile.panel() * tile.depth * size_of(right_.dtype)),
        row_axes_(stage_.row_axes().subspan(tile.outer_batch_rank)),
        parts_(stage_),
        panel_(stage_),
        frame_(stage_, /*generic=*/true),
        builder_(frame_.builder()),
        table_(stage_, row_axes_, builder_, block_rows_of(tile)),
        run_offsets_(builder_.stack(8 * Parts::most_runs)),
        sums_(builder_.stack(sums_bytes_ * block_rows_of(tile))),
        left_in_row_(left_.expr) {
    for (const Axis& axis : stage_.row_axes())
      left_in_row_ = Substitution::of_index(axis.id, 0)(left_in_row_);
  }

  Kernel emit() {
    std::vector<Axis> batches(stage_.axes.begin(), stage_.axes.begin() + tile_.outer_batch_rank);
    batches.push_back({.extent = product(extents_of(row_axes_))});
    for_each_run(frame_.scope(), batches, frame_.rows(), [&](const Scope& batch, Range rows, Val) {
      const Val count = rows.end - rows.begin;
      const Val length =
          quotient_up(count, max(quotient_up(count, builder_.constant(block_rows_of(tile_))), 1));
      builder_.loop(rows.begin, rows.end, length,
                    [&](Val first) { emit_block(batch, {first, min(first + length, rows.end)}); });
    });
    return frame_.finish(routine_name(stage_));
  }

 private:
  Val address(const Scope& scope, const Term& load, const Expr& offset) {
    return frame_.buffer(load.id) + scope.integer(offset) * size_of(load.dtype);
  }

  static Val stride(const Scope& scope, const Term& load, const Axis& axis) {
    return scope.integer(*stride_along(load.expr, axis.id) * size_of(load.dtype));
  }

  /// Where in its row of the left factor a run of the part starts.
  Val offset_of_run(const Scope& scope, Val run) const {
    const Expr start = Substitution::of_index(parts_.step.id, parts_.first_step)(left_in_row_);
    return scope.with(parts_.run.id, scope.integer(parts_.first_run) + run).integer(start) *
           size_of(left_.dtype);
  }

  void emit_block(const Scope& batch, Range rows) {
    for_each_point(batch, row_axes_, rows, [&](const Scope& row, Val offset) {
      table_.fill(offset - rows.begin, row, address(row, left_, left_.expr - left_in_row_));
    });
    std::vector<Axis> panels(stage_.axes.begin() + stage_.row_rank, stage_.axes.end() - 1);
    panels.push_back(panel_.number);
    for_each_point(batch, panels, frame_.columns(), [&](const Scope& panel, Val) {
      const Val part_count = panel.integer(product(extents_of(parts_.axes)));
      builder_.loop(builder_.constant(0), part_count, [&](Val part) {
        emit_part(at_offset(panel, parts_.axes, part), rows.end - rows.begin, part, part_count);
      });
    });
  }

  /// What all the tiles of a part have in common.
  TileCall prepare_part(const Scope& scope) {
    TileCall call{.run_offsets = run_offsets_,
                  .left_stride = stride(scope, left_, parts_.step),
                  .runs = scope.integer(parts_.runs),
                  .steps = scope.integer(parts_.steps)};
    builder_.loop(builder_.constant(0), call.runs,
                  [&](Val run) { builder_.store({run_offsets_ + run * 8}, offset_of_run(scope, run)); });
    if (tile_.right == Tiled::Right::PackedLate) {
      call.right = pack_part(frame_, scope, panel_, parts_);
      call.right_run_stride = call.steps * step_bytes_;
      call.right_stride = builder_.constant(step_bytes_);
    } else {
      call.right =
          address(scope, right_, parts_.start_of(Substitution::of_index(panel_.lane.id, 0)(right_.expr)));
      call.right_run_stride = stride(scope, right_, parts_.run);
      call.right_stride = max(stride(scope, right_, parts_.step), 1);
    }
    return call;
  }

  /// Each tile takes its share of the next part's weights, so that memory is kept busy evenly.
  Prefetching prefetch_weights(const Scope& scope, const TileCall& call, Val row_count, Val tiles) {
    const Val length = max(call.runs * call.steps, 1);
    Val next_part = call.right + length * step_bytes_;
    if (tile_.right == Tiled::Right::PackedLate && tile_.prefetches_weights) {
      // The matrix has whole columns, and this part stands for some of those of the next panel.
      const Expr next_panel = Substitution::of_index(panel_.lane.id, tile_.panel())(right_.expr);
      next_part =
          address(scope, right_, parts_.start_of(next_panel) + parts_.first_step * (tile_.panel() - 1));
    }
    Val share = quotient_up(builder_.constant(step_bytes_), tiles);
    if (tile_.skips_zeros()) {
      constexpr int many_rows = 12;  // Fewer leave most weights unread.
      share = tile_.prefetches_weights ? select(row_count >= many_rows, share, 0) : builder_.constant(0);
    }
    return {[=](Val tile, Val) { return next_part + tile * (length * share); }, share};
  }

  /// What the next tile but one will be the first to read of the left factor.
  Prefetching prefetch_rows(const Scope& scope, const TileCall& call) {
    const Val tile_span = stride(scope, left_, row_axes_.back()) * tile_.rows;
    const Val distance = offset_of_run(scope, call.runs - 1) + tile_span * 2;
    return {[=, this](Val, Val row) { return builder_.load_here({}, {table_.entry(row)}) + distance; },
            min(quotient_up(tile_span, max(call.runs * call.steps, 1)), step_bytes_)};
  }

  void emit_part(const Scope& scope, Val row_count, Val part, Val part_count) {
    TileCall call = prepare_part(scope);
    call.adds_to_sums = part;
    // Tiles are as even as can be, because a low one is limited by its loads.
    const Val tiles = quotient_up(row_count, builder_.constant(tile_.rows));
    const Val height = quotient(row_count, tiles);
    const Val taller = row_count - height * tiles;
    const bool streams_rows =
        left_.ahead != 0 && !row_axes_.empty() && !tile_.prefetches_weights && !tile_.skips_zeros();
    const Prefetching ahead =
        streams_rows ? prefetch_rows(scope, call) : prefetch_weights(scope, call, row_count, tiles);
    call.ahead_stride = ahead.stride;

    builder_.loop(builder_.constant(0), tiles, [&](Val tile) {
      const Val first = tile * height + min(tile, taller);
      call.row_count = height + cast(tile < taller, DType::I64);
      call.row_addresses = table_.entry(first);
      call.sums = sums_ + first * (cast(part_count > 1, DType::I64) * sums_bytes_);
      call.ahead = ahead.start(tile, first);
      call_routine(stage_, call);
      builder_.when(equal(part + 1, part_count), [&] {
        emit_epilogue(frame_, scope, panel_, table_, {first, first + call.row_count}, call.sums);
      });
    });
  }

  Stage stage_;
  const Tiled& tile_;
  const Term& left_;
  const Term& right_;
  std::int64_t sums_bytes_;  ///< Of one row.
  std::int64_t step_bytes_;  ///< Of the right factor.
  std::span<const Axis> row_axes_;
  Parts parts_;
  Panel panel_;
  Frame frame_;
  Builder& builder_;
  RowTable table_;
  Val run_offsets_;
  Val sums_;
  Expr left_in_row_;  ///< The part of the left factor's offset that is the same for all rows.
};

}  // namespace

Kernel emit(const Stage& stage, const Tiled& tile) { return Product(stage, tile).emit(); }

}  // namespace rabbet::loop
