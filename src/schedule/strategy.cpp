#include "schedule/strategy.hpp"

#include <bit>
#include <utility>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "schedule/axes.hpp"
#include "schedule/extract.hpp"
#include "schedule/weights.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

using Kind = Term::Kind;

/// Each row of a tile needs a general register for its address.
constexpr int max_tile_rows = 8;
/// With fewer columns than this, vectors are better spent along the sum.
constexpr std::int64_t min_tiled_columns = 4;
/// A weight up to this many bytes is in the cache after the first few rows.
constexpr std::int64_t max_resident_weight = 160 << 10;
constexpr std::int64_t max_window_taps = 128;
/// The most values that one accumulator adds up.
constexpr std::int64_t max_plain_sum = 256;

bool is_short(const Axis& axis, std::int64_t limit) { return axis.extent.constant().value_or(limit) < limit; }

std::vector<Axis> joined(std::vector<Axis> first, std::span<const Axis> second) {
  append(first, second);
  return first;
}

bool is_plain_load(const Term& term) {
  return term.kind == Kind::Load && term.valid == 1 && term.bindings.empty() && is_affine(term.expr);
}

bool is_widening(const Stage& stage, const Term& term) {
  if (term.kind != Kind::Apply || term.op != ir::Op::Cast) return false;
  const DType from = stage[term.operands[0]].dtype;
  return is_float(from) && size_of(from) == 2;
}

class Strategist {
 public:
  Strategist(Plan& plan, const Platform& platform) : plan_(plan), platform_(platform) {}

  void place(Stage stage) {
    if (stage.is<Packaged>()) return plan_.stages.push_back(std::move(stage));
    const auto reduction = stage.reduction();
    if (reduction) sort_inner_axes(stage, main_offset(stage, *reduction));
    merge_axes(stage, platform_.vector_bytes / 2);
    if (stage.is<Ordered>()) {
      stage.row_rank = static_cast<int>(stage.axes.size());
    } else if (!reduction || !tile(stage, *reduction)) {
      vectorize(stage);
    }
    stage.prune();
    renumber_axes(stage);
    plan_.stages.push_back(std::move(stage));
  }

 private:
  /// The offset of the load that moves most data into a term.
  Expr main_offset(const Stage& stage, TermId id) const {
    const Term& term = stage[id];
    if (term.kind == Kind::Load) return term.expr;
    Expr widest;
    for (const TermId operand : term.operands) {
      const Expr offset = main_offset(stage, operand);
      if (offset.monomials().size() > widest.monomials().size()) widest = offset;
      if (term.kind == Kind::Reduce) break;  // The right factor can be packed to suit the left.
    }
    return widest;
  }

  void move_out(Stage& stage, TermId term, bool constant, std::vector<Axis> outer,
                const std::optional<Panels>& panels = {}) {
    Stage filler = extract(plan_, stage, term, std::move(outer), panels);
    if (constant) {
      plan_.buffers[filler.store().id].kind = Buffer::Kind::Weight;
    } else {
      filler.step = stage.step;
    }
    place(std::move(filler));
  }

  /// The axis that only the right factor moves along, which vectors can take. Factors swap if that helps.
  std::optional<Axis> find_columns(Stage& stage, TermId reduction) const {
    std::vector<TermId>& factors = stage.terms[reduction].operands;
    // A short sum would not fill its vectors either.
    const std::int64_t least = magnitude(product(extents_of(stage.inner))) <= 64 ? 2 : min_tiled_columns;
    const auto only = [&](int side, const Axis& axis) {
      const std::vector<bool> depends = stage.dependents_of(axis.id);
      return depends[factors[side]] && !depends[factors[1 - side]] && !is_short(axis, least);
    };
    if (stage.axes.empty()) return std::nullopt;
    if (!find_constant_terms(plan_, stage)[factors[1]] && only(0, stage.axes.back()))
      std::swap(factors[0], factors[1]);
    const auto found = std::ranges::find_if(stage.axes.rbegin(), stage.axes.rend(),
                                            [&](const Axis& axis) { return only(1, axis); });
    return found == stage.axes.rend() ? std::nullopt : std::optional(*found);
  }

  /// The widest tile that wastes little on padding.
  Tiled choose_tile(DType dtype, const Expr& columns) const {
    Tiled best;
    double best_cost = std::numeric_limits<double>::infinity();
    for (int vectors = platform_.vector_registers > 16 ? 4 : 2; vectors >= 1; --vectors) {
      const auto rows = static_cast<int>((platform_.vector_registers - vectors - 1) / vectors);
      const Tiled tile{static_cast<int>(platform_.vector_bytes / size_of(dtype)), vectors,
                       std::min(rows, max_tile_rows)};
      if (!columns.constant() && vectors == 2) return tile;
      const double loads_per_product = 1.0 / tile.rows + 1.0 / vectors;
      const double cost =
          static_cast<double>(round_up(columns.constant_term(), tile.panel())) * (1 + loads_per_product / 4);
      if (cost < best_cost) std::tie(best, best_cost) = std::pair(tile, cost);
    }
    return best;
  }

  bool tile(Stage& stage, TermId reduction) {
    const DType dtype = stage[reduction].dtype;
    if (stage[reduction].operands.size() != 2 ||
        !contains(std::array{DType::F32, DType::F64, DType::I32}, dtype) || stage.inner.empty())
      return false;
    const auto columns = find_columns(stage, reduction);
    if (!columns) return false;
    const TermId left = stage[reduction].operands[0];
    TermId right = stage[reduction].operands[1];
    const std::vector<bool> constant = find_constant_terms(plan_, stage);

    std::vector<Axis> outer_batch;
    std::vector<Axis> rows;
    std::vector<Axis> inner_batch;
    for (const Axis& axis : stage.axes) {
      if (axis.id == columns->id) continue;
      const bool is_batch = stage.dependents_of(axis.id)[right];
      (!is_batch ? rows : rows.empty() && !constant[right] ? outer_batch : inner_batch).push_back(axis);
    }
    // Packing a factor that is used once would cost as much as the product.
    if (rows.empty() && !constant[right]) return false;
    if (axes_of(stage, right, stage.inner).size() < stage.inner.size()) return false;

    Tiled tile = choose_tile(dtype, columns->extent);
    tile.outer_batch_rank = static_cast<int>(outer_batch.size());
    if (!is_plain_load(stage[left])) {
      move_out(stage, left, constant[left], axes_of(stage, left, joined(stage.axes, stage.inner)));
    }
    // A 16-bit weight is packed as it is, and widened in the tile.
    if (constant[right] && dtype == DType::F32 && is_widening(stage, stage[right])) {
      right = stage.terms[reduction].operands[1] = stage[right].operands[0];
    }
    const bool streams_as_is =
        is_plain_load(stage[right]) && stride_along(stage[right].expr, columns->id) == Expr(1) &&
        exact_quotient(columns->extent, tile.panel()) &&
        stride_along(stage[right].expr, stage.inner.back().id).value_or(-1).range().low >= 0;
    if (constant[right] || !streams_as_is) {
      move_out(stage, right, constant[right], joined(outer_batch, inner_batch),
               Panels{stage.inner, *columns, tile.panel()});
      tile.is_packed = true;
      const bool is_large =
          constant[right] && plan_.buffers[stage[right].id].bytes().constant_term() > max_resident_weight;
      tile.prefetches_weights = is_large;
    }

    // Packing has lined up the inner axes, so more of them may merge.
    stage.prune();
    stage.axes.clear();
    merge_axes(stage, 1);
    stage.axes = joined(joined(outer_batch, rows), inner_batch);
    stage.axes.push_back(*columns);
    stage.row_rank = static_cast<int>(outer_batch.size() + rows.size());
    stage.strategy = tile;
    move_out_constants(stage, stage.axes, columns->id, stage.reduction());
    return true;
  }

  void vectorize(Stage& stage) {
    Vectorized how;
    const auto reduction = stage.reduction();
    if (reduction && !stage.inner.empty()) {
      const Expr offset = main_offset(stage, *reduction);
      const bool columns_are_dense =
          !stage.axes.empty() && stride_along(offset, stage.axes.back().id) == Expr(1);
      const bool inner_is_dense = stride_along(offset, stage.inner.back().id) == Expr(1);
      const bool columns_are_few = stage.axes.empty() || is_short(stage.axes.back(), min_tiled_columns);
      const bool has_weights = stage[*reduction].operands.size() == 2 &&
                               product(extents_of(stage.inner)).constant().value_or(max_window_taps) < 16;
      how.along_inner = columns_are_few || (inner_is_dense && !columns_are_dense && !has_weights &&
                                            !is_short(stage.inner.back(), 8));
    }
    const std::vector<Axis>& vector_axes = how.along_inner ? stage.inner : stage.axes;
    const std::int64_t native = platform_.vector_bytes / 4;
    const std::int64_t length =
        vector_axes.empty() ? 1 : vector_axes.back().extent.constant().value_or(native);
    how.lanes = static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::min(length, native))));
    stage.row_rank = static_cast<int>(stage.axes.size()) - (how.along_inner || stage.axes.empty() ? 0 : 1);

    if (reduction && !stage.inner.empty()) {
      const auto taps = product(extents_of(stage.inner)).constant();
      how.is_window = !how.along_inner && taps && *taps <= max_window_taps;
      // Several independent sums hide the latency of each.
      if (how.is_window && stage.row_rank > 0) how.row_unroll = 4;
      if (!how.is_window && !is_short(vector_axes.back(), 4 * how.lanes)) how.vector_unroll = 4;
      const std::int64_t accumulators = how.along_inner ? how.lanes * how.vector_unroll : 1;
      how.is_long = stage[*reduction].op == ir::Op::Add && is_float(stage[*reduction].dtype) &&
                    !is_short(stage.inner.back(), max_plain_sum * accumulators);
    }
    stage.strategy = how;
    if (vector_axes.empty()) return;
    const std::vector<Axis> order =
        how.along_inner ? joined(stage.axes, stage.inner)
                        : joined(joined({stage.axes.begin(), stage.axes.end() - 1}, stage.inner),
                                 std::span(stage.axes).last(1));
    move_out_constants(stage, order, vector_axes.back().id, std::nullopt);
  }

  /// Makes weights of the arithmetic on constants, and of the constants that vectors could not load directly.
  void move_out_constants(Stage& stage, const std::vector<Axis>& order, int vector_axis,
                          std::optional<TermId> done) {
    if (plan_.buffers[stage.store().id].is_constant()) return;
    const std::vector<bool> constant = find_constant_terms(plan_, stage);
    std::vector<bool> needed(stage.terms.size());
    for (auto id = static_cast<TermId>(stage.terms.size()) - 1; id >= 0; --id) {
      if ((!needed[id] && stage[id].kind != Kind::Store) || id == done) continue;
      if (constant[id] && is_worth_a_weight(stage, id, vector_axis)) {
        move_out(stage, id, true, axes_of(stage, id, order));
      }
      for (const TermId operand : stage[id].operands) needed[operand] = true;
    }
  }

  static bool is_worth_a_weight(const Stage& stage, TermId id, int vector_axis) {
    const Term& term = stage[id];
    if (term.kind == Kind::Load) {
      const auto stride = stride_along(term.expr, vector_axis);
      return stride != Expr(0) && stride != Expr(1);
    }
    // A 16-bit float is rounded when stored, and must not be here.
    if ((term.kind != Kind::Apply && term.kind != Kind::MultiplyAdd) ||
        arithmetic_dtype(term.dtype) != term.dtype)
      return false;
    Stage part = stage;
    part.terms.resize(id + 1);
    part.prune();
    return !part.reduction() && contains(map_to_vector(part.terms, &Term::kind), Kind::Load);
  }

  Plan& plan_;
  const Platform& platform_;
};

}  // namespace

void choose_strategies(Plan& plan, const Platform& platform) {
  Strategist strategist(plan, platform);
  for (Stage& stage : std::exchange(plan.stages, {})) strategist.place(std::move(stage));
}

}  // namespace rabbet::schedule
