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

#include "base/algorithm.hpp"
#include "schedule/axes.hpp"
#include "schedule/loop/emitters.hpp"
#include "schedule/loop/parts.hpp"
#include "schedule/loop/tile_routine.hpp"
#include "schedule/loop/transposed.hpp"
#include "shape/analysis.hpp"

namespace rabbet::loop {
namespace {

using schedule::Term;
using schedule::Tiled;

/// The rows that go past each panel together. They, and their partial sums, stay in the cache meanwhile.
/// Packing late is done anew for each block, so then there are more.
std::int64_t block_rows_of(const Tiled& tile) { return tile.right == Tiled::Right::PackedLate ? 384 : 192; }

constexpr std::int64_t any_offset = std::int64_t{1} << 48;

class Product {
 public:
  Product(Stage stage, const Tiled& tile)
      : stage_(std::move(stage)),
        tile_(tile),
        reduction_(*stage_.reduction()),
        left_(stage_[stage_[reduction_].operands[0]]),
        right_(stage_.right_factor()),
        size_(size_of(stage_[reduction_].dtype)),
        block_rows_(block_rows_of(tile)),
        row_axes_(stage_.row_axes().subspan(tile.outer_batch_rank)),
        parts_(stage_),
        panel_(stage_.new_axis(ceil_div(stage_.axes.back().extent, tile.panel()))),
        lane_(stage_.new_axis(tile.panel())),
        frame_(stage_, /*generic=*/true),
        builder_(frame_.builder()),
        run_offsets_(builder_.stack(8 * Parts::most_runs)),
        sums_(builder_.stack(size_ * tile.sums_stride() * block_rows_)) {
    stage_.substitute(
        Substitution::of_index(stage_.axes.back().id, panel_.index() * tile.panel() + lane_.index()));
    left_in_row_ = left_.expr;
    for (const Axis& axis : stage_.row_axes())
      left_in_row_ = Substitution::of_index(axis.id, 0)(left_in_row_);
    find_row_facts();
    row_table_ = builder_.stack(8 * block_rows_ * (1 + std::ssize(row_facts_)));
  }

  Kernel emit() {
    std::vector<Axis> batches(stage_.axes.begin(), stage_.axes.begin() + tile_.outer_batch_rank);
    batches.push_back({.extent = product(extents_of(row_axes_))});
    for_each_run(frame_.scope(), batches, frame_.rows(), [&](const Scope& batch, Range rows, Val) {
      const Val count = rows.end - rows.begin;
      const Val length = quotient_up(count, max(quotient_up(count, builder_.constant(block_rows_)), 1));
      builder_.loop(rows.begin, rows.end, length,
                    [&](Val first) { emit_block(batch, {first, min(first + length, rows.end)}); });
    });
    return frame_.finish(routine_name(stage_));
  }

 private:
  /// What the epilogue needs to know of a row, as an index and its value. It is worked out once for all
  /// panels.
  using RowFact = std::pair<int, Expr>;

  void find_row_facts() {
    for (const Axis& axis : row_axes_) row_facts_.emplace_back(axis.id, axis.index());
    const std::vector<bool> in_sum = stage_.needed_for(reduction_);
    for (const schedule::TermId id : count_to(in_sum.size())) {
      Term& term = stage_.terms[id];
      if (in_sum[id] || !term.accesses_memory() || !is_affine(term.expr)) continue;
      Expr start;
      for (const Axis& axis : row_axes_) start += *stride_along(term.expr, axis.id) * axis.index();
      if (start == 0) continue;
      if (!contains(map_to_vector(row_facts_, &RowFact::second), start))
        row_facts_.emplace_back(stage_.next_id++, start);
      const int index = std::ranges::find(row_facts_, start, &RowFact::second)->first;
      term.expr = term.expr - start + Expr::index(index, any_offset);
    }
  }

  /// Column 0 of the table has each row's address, and the others its facts.
  Address table(int column, Val row) const { return {row_table_ + row * 8, 8 * block_rows_ * column}; }

  Val address(const Scope& scope, const Term& load, const Expr& offset) {
    return frame_.buffer(load.id) + scope.integer(offset) * size_of(load.dtype);
  }

  void emit_block(const Scope& batch, Range rows) {
    for_each_point(batch, row_axes_, rows, [&](const Scope& row, Val offset) {
      builder_.store(table(0, offset - rows.begin), address(row, left_, left_.expr - left_in_row_));
      for (const int i : count_to(row_facts_.size()))
        builder_.store(table(i + 1, offset - rows.begin), row.integer(row_facts_[i].second));
    });
    std::vector<Axis> panels(stage_.axes.begin() + stage_.row_rank, stage_.axes.end() - 1);
    panels.push_back(panel_);
    for_each_point(batch, panels, frame_.columns(), [&](const Scope& panel, Val) {
      const Val part_count = panel.integer(product(extents_of(parts_.axes)));
      builder_.loop(builder_.constant(0), part_count, [&](Val part) {
        emit_part(at_offset(panel, parts_.axes, part), rows.end - rows.begin, part, part_count);
      });
    });
  }

  static Val stride(const Scope& scope, const Term& load, const Axis& axis) {
    return scope.integer(*stride_along(load.expr, axis.id) * size_of(load.dtype));
  }

  /// The columns that exist in the current panel.
  Axis columns_in_panel() const {
    const Expr& all = stage_.axes.back().extent;
    return {lane_.id, exact_quotient(all, lane_.extent)
                          ? lane_.extent
                          : min(all - panel_.index() * lane_.extent, lane_.extent)};
  }

  /// Returns the address of the part, as [run][step][column].
  Val pack_part(const Scope& scope) {
    const Val packed = builder_.stack(short_part * tile_.panel() * size_);
    const Axis columns = columns_in_panel();
    const auto lanes_from = [&](Val first) {
      if (columns.extent == lane_.extent) return Lanes{lane_.id, tile_.lanes};
      return lanes_below(lane_, tile_.lanes, scope.integer(columns.extent) - first);
    };
    const Range steps{scope.integer(parts_.first_step), scope.integer(parts_.first_step + parts_.steps)};
    builder_.loop(builder_.constant(0), scope.integer(parts_.runs), [&](Val run) {
      const Scope in_run = scope.with(parts_.run.id, scope.integer(parts_.first_run) + run);
      const auto put = [&](Terms& terms, Val step, Val column) {
        const Val row = run * (steps.end - steps.begin) - steps.begin + step;
        builder_.store({packed + column * size_ + row * (tile_.panel() * size_)},
                       splat(terms[stage_[reduction_].operands[1]], tile_.lanes));
      };
      if (loads_across(stage_, parts_.step, lane_).empty()) {
        return builder_.loop(steps.begin, steps.end, [&](Val step) {
          for (const int vector : count_to(tile_.vectors)) {
            const Val column = builder_.constant(vector * tile_.lanes);
            Terms terms(frame_, in_run.with(parts_.step.id, step).with(lane_.id, column), lanes_from(column));
            put(terms, step, column);
          }
        });
      }
      const Val side = builder_.constant(tile_.lanes);
      builder_.loop(builder_.constant(0), builder_.constant(tile_.panel()), side, [&](Val column) {
        builder_.loop(steps.begin, steps.end, side, [&](Val first) {
          for_each_row_of_square(frame_, in_run.with(lane_.id, column), parts_.step,
                                 {first, min(first + side, steps.end)}, columns, lanes_from(column),
                                 [&](Terms& terms, Val step) { put(terms, step, column); });
        });
      });
    });
    return packed;
  }

  /// Of a matrix that is packed late from whole columns, this part's share of the next panel's columns.
  Val next_part_of(const Scope& scope, Val if_packed) {
    if (tile_.right != Tiled::Right::PackedLate || !tile_.prefetches_weights) return if_packed;
    const Expr next_panel = Substitution::of_index(lane_.id, tile_.panel())(right_.expr);
    return address(scope, right_, parts_.start_of(next_panel) + parts_.first_step * (tile_.panel() - 1));
  }

  void emit_part(const Scope& scope, Val row_count, Val part, Val part_count) {
    const std::int64_t panel_bytes = tile_.panel() * tile_.depth * size_of(right_.dtype);
    const std::int64_t sums_bytes = tile_.sums_stride() * size_;
    TileCall call{
        .run_offsets = run_offsets_,
        .left_stride = stride(scope, left_, parts_.step),

        .runs = scope.integer(parts_.runs),
        .steps = scope.integer(parts_.steps),
        .adds_to_sums = part,
    };
    const auto offset_of_run = [&](Val run) {
      const Expr start = Substitution::of_index(parts_.step.id, parts_.first_step)(left_in_row_);
      return scope.with(parts_.run.id, scope.integer(parts_.first_run) + run).integer(start) *
             size_of(left_.dtype);
    };
    builder_.loop(builder_.constant(0), call.runs,
                  [&](Val run) { builder_.store({run_offsets_ + run * 8}, offset_of_run(run)); });
    if (tile_.right == Tiled::Right::PackedLate) {
      call.right = pack_part(scope);
      call.right_run_stride = call.steps * panel_bytes;
      call.right_stride = builder_.constant(panel_bytes);
    } else {
      call.right = address(scope, right_, parts_.start_of(Substitution::of_index(lane_.id, 0)(right_.expr)));
      call.right_run_stride = stride(scope, right_, parts_.run);
      call.right_stride = max(stride(scope, right_, parts_.step), 1);
    }
    // Tiles are as even as can be, because a low one is limited by its loads.
    const Val tiles = quotient_up(row_count, builder_.constant(tile_.rows));
    const Val height = quotient(row_count, tiles);
    const Val taller = row_count - height * tiles;
    // Each tile prefetches its share of the next part's weights, so that memory is kept busy evenly. Or, if
    // the weights are small, what the next tile but one will be the first to read of the left factor.
    const Val length = max(call.runs * call.steps, 1);
    const Val tile_span =
        row_axes_.empty() ? builder_.constant(0) : stride(scope, left_, row_axes_.back()) * tile_.rows;
    const Val next_part = next_part_of(scope, call.right + length * panel_bytes);
    const bool of_weights =
        tile_.prefetches_weights || left_.ahead == 0 || row_axes_.empty() || tile_.skips_zeros();
    call.ahead_stride = of_weights ? quotient_up(builder_.constant(panel_bytes), tiles)
                                   : min(quotient_up(tile_span, length), panel_bytes);

    if (tile_.skips_zeros()) {
      // A few rows leave most weights unread.
      constexpr int many_rows = 12;
      call.ahead_stride = tile_.prefetches_weights ? select(row_count >= many_rows, call.ahead_stride, 0)
                                                   : builder_.constant(0);
    }

    builder_.loop(builder_.constant(0), tiles, [&](Val tile) {
      const Val first = tile * height + min(tile, taller);
      call.row_count = height + cast(tile < taller, DType::I64);
      call.row_addresses = table(0, first).base;
      call.sums = sums_ + first * (cast(part_count > 1, DType::I64) * sums_bytes);
      call.ahead = of_weights ? next_part + tile * (length * call.ahead_stride)
                              : builder_.load_here({}, table(0, first)) +
                                    (offset_of_run(call.runs - 1) + tile_span * 2);
      call_routine(stage_, call);
      builder_.when(equal(part + 1, part_count),
                    [&] { emit_epilogues(scope, {first, first + call.row_count}, call.sums); });
    });
  }

  /// A row of the tile, and the address of its sums.
  struct Row {
    Scope scope;
    Val sums;
  };

  void emit_epilogues(const Scope& scope, Range rows, Val sums) {
    const auto row_at = [&](Val position) {
      Row row{scope, sums + (position - rows.begin) * (tile_.sums_stride() * size_)};
      for (const int i : count_to(row_facts_.size()))
        row.scope = row.scope.with(row_facts_[i].first, builder_.load_here({}, table(i + 1, position)));
      return row;
    };
    const Expr& all = stage_.axes.back().extent;
    // Where only the last panel is narrower, unrolling does not pay for a second copy of the code.
    if (exact_quotient(all, lane_.extent) || all.constant().value_or(tile_.panel()) < tile_.panel()) {
      const int together = rows_together();
      return builder_.loop(rows.begin, rows.end, builder_.constant(together), [&](Val first) {
        emit_unrolled(map_to_vector(count_to(together), [&](int i) {
          return row_at(i == 0 ? first : min(first + i, rows.end - 1));
        }));
      });
    }
    builder_.loop(rows.begin, rows.end, [&](Val position) {
      const Row row = row_at(position);
      const Range columns{builder_.constant(0), scope.integer(columns_in_panel().extent)};
      for_each_vector(row.scope, {lane_.id, all}, columns, tile_.lanes,
                      [&](const Scope& point, const Lanes& lanes) {
                        epilogue(point, lanes, {row.sums + point[lane_.id] * size_}).store();
                      });
    });
  }

  /// A long epilogue waits for its own results, unless it has enough vectors in flight.
  int rows_together() const {
    int length = 0;
    for (const Term& term : std::span(stage_.terms).subspan(reduction_)) {
      if (term.kind == Term::Kind::MultiplyAdd) ++length;
      if (term.kind == Term::Kind::Apply)
        length += contains(std::array{Op::Exp, Op::Tanh, Op::Erf}, term.op) ? 16 : 1;
    }
    return length < 16 ? 1 : std::clamp(6 / tile_.vectors, 1, 4);
  }

  Terms epilogue(const Scope& point, const Lanes& lanes, Address sums) {
    Terms terms(frame_, point, lanes);
    terms.set(reduction_, builder_.load_here({stage_[reduction_].dtype, tile_.lanes}, sums));
    return terms;
  }

  /// The vectors take turns, so that they hide each other's latency.
  void emit_unrolled(const std::vector<Row>& rows) {
    const std::int64_t columns =
        std::min(stage_.axes.back().extent.constant().value_or(tile_.panel()), tile_.panel());
    std::vector<Terms> vectors;
    for (const Row& row : rows) {
      const Scope start = row.scope.with(lane_.id, builder_.constant(0));
      for (std::int64_t first = 0; first < columns; first += tile_.lanes) {
        const Lanes lanes = first + tile_.lanes <= columns
                                ? Lanes{lane_.id, tile_.lanes}
                                : lanes_below(lane_, tile_.lanes, builder_.constant(columns - first));
        vectors.push_back(
            epilogue(start.shifted(lane_.id, lane_.index() + first), lanes, {row.sums, first * size_}));
      }
    }
    for (auto id = reduction_ + 1; id < std::ssize(stage_.terms); ++id) {
      for (Terms& terms : vectors) terms[id];
    }
  }

  Stage stage_;
  const Tiled& tile_;
  schedule::TermId reduction_;
  const Term& left_;
  const Term& right_;
  std::int64_t size_;
  std::int64_t block_rows_;
  std::span<const Axis> row_axes_;
  Parts parts_;
  Axis panel_;
  Axis lane_;         ///< The column within the panel.
  Expr left_in_row_;  ///< The part of the left factor's offset that is the same for all rows.
  Frame frame_;
  Builder& builder_;
  Val run_offsets_;
  Val sums_;
  std::vector<RowFact> row_facts_;
  Val row_table_;
};

}  // namespace

Kernel emit(const Stage& stage, const Tiled& tile) { return Product(stage, tile).emit(); }

}  // namespace rabbet::loop
