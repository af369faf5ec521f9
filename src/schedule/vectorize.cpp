// Chooses the axis that a stage's vectors run along, and how far its loops are unrolled.

#include <bit>
#include <climits>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "schedule/axes.hpp"
#include "schedule/strategist.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

constexpr std::int64_t max_window_taps = 128;
/// The most values that one accumulator adds up.
constexpr std::int64_t max_plain_sum = 256;
constexpr std::size_t max_transposed_loads = 4;

/// Whether it multiplies a vector by a matrix whose rows run along the last axis.
bool streams_rows(const Stage& stage, TermId reduction) {
  const std::vector<TermId>& factors = stage[reduction].operands;
  const int columns = stage.axes.back().id;
  return factors.size() == 2 && !stage.dependents_of(columns)[factors[0]] &&
         stride_along(main_offset(stage, factors[1]), columns) == Expr(1);
}

/// Such a matrix comes from memory in pieces, one of each row, which no prefetcher follows.
void take_long_pieces(Stage& stage, TermId reduction, Vectorized& how) {
  constexpr int rows_ahead = 4;
  const std::int64_t most = 3 * how.lanes / 2;  // Three quarters of the registers.
  const std::int64_t vectors = stage.axes.back().extent.constant().value_or(0) / how.lanes;
  if (vectors < most) return;
  how.vector_unroll = static_cast<int>(vectors / ceil_div(vectors, most));
  const std::vector<bool> in_matrix = stage.needed_for(stage[reduction].operands[1]);
  for (const TermId id : count_to(stage.terms.size())) {
    Term& term = stage.terms[id];
    if (in_matrix[id] && term.kind == Term::Kind::Load)
      term.ahead =
          stride_along(term.expr, stage.inner.back().id).value_or(0) * (rows_ahead * size_of(term.dtype));
  }
}

bool suits_vectors_along_inner(const Stage& stage, TermId reduction) {
  if (stage.axes.empty() || is_short(stage.axes.back(), min_vector_columns)) return true;
  if (streams_rows(stage, reduction)) return false;
  const Expr offset = main_offset(stage, reduction);
  const bool is_filter =
      stage[reduction].operands.size() == 2 && product(extents_of(stage.inner)).constant().value_or(16) < 16;
  const auto spacing = [&](const Axis& axis) { return spacing_along(offset, axis.id).value_or(INT_MAX); };
  return spacing(stage.inner.back()) < spacing(stage.axes.back()) && !is_filter &&
         !is_short(stage.inner.back(), 8);
}

void unroll_reduction(Stage& stage, TermId id, Vectorized& how) {
  const Term& reduction = stage[id];
  const auto taps = product(extents_of(stage.inner)).constant();
  how.is_window = !how.along_inner && taps && *taps <= max_window_taps;
  how.spans_lines = how.is_window && stage.inner.size() > 1 && stage.row_rank > 1 &&
                    stride_along(main_offset(stage, id), stage.inner.back().id) != Expr(1);
  // Several independent sums hide the latency of each.
  const bool is_filter = how.along_inner && reduction.operands.size() == 2 && stage.inner.size() > 1;
  if ((how.is_window || is_filter) && stage.row_rank > 0 && !how.runs_once) {
    constexpr std::int64_t most = 8;
    const std::int64_t length =
        std::max<std::int64_t>(stage.row_axes().back().extent.constant().value_or(most), 1);
    how.row_unroll = static_cast<int>(ceil_div(length, ceil_div(length, most)));
  }
  if (!how.is_window && how.row_unroll == 1 && !(how.runs_once && how.along_inner) &&
      !is_short((how.along_inner ? stage.inner : stage.axes).back(), 4 * how.lanes))
    how.vector_unroll = 4;
  if (!how.is_window && !how.along_inner && streams_rows(stage, id)) take_long_pieces(stage, id, how);
  const std::int64_t accumulators = how.along_inner ? how.lanes * how.vector_unroll : 1;
  how.is_long = reduction.op == ir::Op::Add && is_float(reduction.dtype) &&
                !is_short(stage.inner.back(), max_plain_sum * accumulators);
}

/// Finds an axis along which the loads that would be gathered are dense, and makes it the last of the rows.
bool prepare_transposing(Stage& stage) {
  const auto last_row = stage.axes.rbegin() + 1;
  const auto dense = std::find_if(last_row, stage.axes.rend(), [&](const Axis& axis) {
    const std::size_t count = loads_across(stage, axis, stage.axes.back()).size();
    return !is_short(axis, 8) && count > 0 && count <= max_transposed_loads;
  });
  if (dense == stage.axes.rend()) return false;
  std::rotate(last_row, dense, dense + 1);
  return true;
}

}  // namespace

void vectorize(Stage& stage, const Strategist& strategist) {
  const bool reduces = !stage.inner.empty() && stage.reduction();
  Vectorized how{.along_inner = reduces && suits_vectors_along_inner(stage, *stage.reduction())};
  how.runs_once = strategist.plan.buffers[stage.store().id].is_constant();
  stage.row_rank = static_cast<int>(stage.axes.size()) - (how.along_inner || stage.axes.empty() ? 0 : 1);
  if (how.along_inner && stage.inner.size() > 1) {
    // Once a filter is packed, its channels and its last taps may be one run.
    strategist.move_out_constants(stage, joined(stage.axes, stage.inner), stage.inner.back().id,
                                  std::nullopt);
    stage.prune();
    merge_inner_axes(stage);
  }
  if (how.along_inner || !stage.axes.empty()) {
    const Axis vectors = (how.along_inner ? stage.inner : stage.axes).back();
    const std::int64_t native = strategist.platform.vector_bytes / 4;
    how.lanes = static_cast<int>(
        std::bit_ceil<std::uint64_t>(std::min(vectors.extent.constant().value_or(native), native)));
    if (reduces) unroll_reduction(stage, *stage.reduction(), how);

    std::vector<Axis> order = joined({stage.row_axes().begin(), stage.row_axes().end()}, stage.inner);
    if (!how.along_inner) order.push_back(vectors);
    strategist.move_out_constants(stage, order, vectors.id, std::nullopt);
    stage.prune();
    how.transposes = !stage.reduction() && how.lanes >= 4 && prepare_transposing(stage);
  }
  stage.strategy = how;
}

}  // namespace rabbet::schedule
