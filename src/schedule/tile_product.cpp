// Finds the rows, columns and batches of a sum of products, and brings its factors into the form that tiles
// read.

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "base/memory.hpp"
#include "schedule/axes.hpp"
#include "schedule/strategist.hpp"
#include "schedule/weights.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

using Kind = Term::Kind;
using Right = Tiled::Right;

/// A weight up to this many bytes is in the cache after the first few rows.
constexpr std::int64_t max_resident_weight = 160 << 10;
/// Rows of a panel that lie further apart than this fall into few sets of the cache.
constexpr std::int64_t max_panel_stride = 256;

/// The axis that only the right factor moves along, which vectors can take. Factors swap if that helps.
std::optional<Axis> find_columns(const Plan& plan, Stage& stage, TermId reduction) {
  std::vector<TermId>& factors = stage.terms[reduction].operands;
  // A short sum would not fill its vectors either.
  const std::int64_t least = magnitude(product(extents_of(stage.inner))) <= 64 ? 2 : min_vector_columns;
  const auto only = [&](int side, const Axis& axis) {
    const std::vector<bool> depends = stage.dependents_of(axis.id);
    return depends[factors[side]] && !depends[factors[1 - side]] && !is_short(axis, least);
  };
  if (stage.axes.empty()) return std::nullopt;
  if (!find_constant_terms(plan, stage)[factors[1]] && only(0, stage.axes.back()))
    std::swap(factors[0], factors[1]);
  const auto found = std::ranges::find_if(stage.axes.rbegin(), stage.axes.rend(),
                                          [&](const Axis& axis) { return only(1, axis); });
  return found == stage.axes.rend() ? std::nullopt : std::optional(*found);
}

class Product {
 public:
  Product(Stage& stage, TermId reduction, Axis columns, const Strategist& strategist)
      : stage_(stage),
        strategist_(strategist),
        reduction_(reduction),
        columns_(std::move(columns)),
        has_weights_(find_constant_terms(strategist.plan, stage)[right()]),
        tile_(choose_tile(strategist, stage, reduction, columns_.extent)) {
    for (const Axis& axis : stage.axes) {
      if (axis.id == columns_.id) continue;
      const bool is_batch = stage.dependents_of(axis.id)[right()];
      (!is_batch ? rows_ : rows_.empty() && !has_weights_ ? outer_batch_ : inner_batch_).push_back(axis);
    }
  }

  bool is_worth_tiling() {
    // Packing a factor that is used once would cost as much as the product.
    return (has_weights_ || !rows_.empty() || stage_[reduction_].pairs()) &&
           axes_of(stage_, right(), stage_.inner).size() == stage_.inner.size();
  }

  void tile() {
    const std::optional<Axis> word = split_into_words();
    if (!is_plain_load(stage_[left()]) || (word && stride_along(stage_[left()].expr, word->id) != Expr(1)))
      strategist_.move_out(stage_, left(), axes_of(stage_, left(), joined(stage_.axes, stage_.inner)));
    if (tile_.pairs() || tile_.skips_zeros()) {
      prepare_steps_of(tile_.pairs() ? 3 : tile_.depth);
    } else if (word) {
      stage_.inner.pop_back();
      pack(stage_.inner, word);
      stage_.substitute(Substitution::of_index(word->id, 0));
    } else if (has_weights_) {
      prepare_weights();
    } else {
      prepare_tensor();
    }

    // Packing has lined up the inner axes, so more of them may merge.
    stage_.prune();
    reduction_ = *stage_.reduction();
    merge_inner_axes(stage_);
    if (tile_.right == Right::Packed) join_runs();
    stage_.axes = joined(joined(outer_batch_, rows_), inner_batch_);
    stage_.axes.push_back(columns_);
    tile_.outer_batch_rank = static_cast<int>(outer_batch_.size());
    stage_.row_rank = static_cast<int>(outer_batch_.size() + rows_.size());
    stage_.strategy = tile_;
    strategist_.move_out_constants(stage_, stage_.axes, columns_.id, reduction_);
  }

 private:
  TermId& left() { return stage_.terms[reduction_].operands[0]; }
  TermId& right() { return stage_.terms[reduction_].operands[1]; }

  /// Makes one axis of all the inner ones but the last, so that a tile is called once for a small window.
  void join_runs() {
    if (stage_.inner.size() <= 2) return;
    const Axis steps = stage_.inner.back();
    stage_.inner.pop_back();
    merge_inner_axes(stage_, right());
    stage_.inner.push_back(steps);
  }

  /// Where one instruction multiplies and adds several narrow terms, gives those an axis of their own.
  std::optional<Axis> split_into_words() {
    if (tile_.lanes_per_column > 1) {
      keep_narrow();
      return take_at_a_time(tile_.lanes_per_column);
    }
    const Platform& platform = strategist_.platform;
    const std::array dtypes{stage_[beneath_cast(stage_, left())].dtype,
                            stage_[beneath_cast(stage_, right())].dtype, stage_[reduction_].dtype};
    const bool has_instruction =
        dtypes == std::array{DType::I16, DType::I16, DType::I32} ||
        (dtypes == std::array{DType::U8, DType::I8, DType::I32} && platform.has_byte_dots) ||
        (dtypes == std::array{DType::BF16, DType::BF16, DType::F32} && platform.has_bf16_dots &&
         has_weights_);
    if (!has_instruction) return std::nullopt;
    const std::int64_t count = 4 / size_of(dtypes[0]);
    const Expr terms = stage_.inner.back().extent;
    const bool is_whole = exact_quotient(terms, count).has_value();
    const bool can_pad =
        has_weights_ && terms.constant() && stage_[beneath_cast(stage_, left())].kind == Kind::Load;
    if ((!is_whole && !can_pad) || (is_short(stage_.inner.back(), count + 1) && stage_.inner.size() == 1))
      return std::nullopt;
    left() = beneath_cast(stage_, left());
    right() = beneath_cast(stage_, right());
    if (!is_whole) pad_terms_to(round_up(terms.constant_term(), count));
    return take_at_a_time(count);
  }

  /// The new terms must add nothing. Zero weights see to that for integers; else the left factor is copied.
  void pad_terms_to(std::int64_t count) {
    const Axis terms = stage_.inner.back();
    const Axis padded = stage_.inner.back() = stage_.new_axis(count);
    stage_.substitute(Substitution::of_index(terms.id, padded.index()));
    const Expr exists = padded.index() < terms.extent;
    const std::vector<bool> in_right = stage_.needed_for(right());
    for (const TermId id : count_to(in_right.size())) {
      if (in_right[id] && stage_[id].kind == Kind::Load && stage_[id].expr.depends_on(padded.id))
        stage_.terms[id].valid = stage_[id].valid && exists;
    }
    Term& load = stage_.terms[left()];
    const bool may_read_on = is_integer(load.dtype) && stage_[right()].kind == Kind::Load &&
                             is_plain_load(load) &&
                             (load.expr < strategist_.plan.buffers[load.id].elements) == 1;
    if (may_read_on) return;
    load.valid = load.valid && exists;
    strategist_.move_out(stage_, left(), axes_of(stage_, left(), joined(stage_.axes, stage_.inner)));
  }

  /// Makes the last inner axis that of the terms within a step.
  Axis take_at_a_time(std::int64_t count) {
    tile_.depth = static_cast<int>(count);
    if (stage_.inner.back().extent == count) return stage_.inner.back();
    const Axis terms = stage_.inner.back();
    const Axis step = stage_.inner.back() = stage_.new_axis(floor_div(terms.extent, count));
    Axis within = stage_.inner.emplace_back(stage_.new_axis(count));
    stage_.substitute(Substitution::of_index(terms.id, step.index() * count + within.index()));
    return within;
  }

  void pack(const std::vector<Axis>& depth, const std::optional<Axis>& word = {}) {
    strategist_.move_out(stage_, right(), joined(outer_batch_, inner_batch_),
                         Panels{depth, columns_, tile_.panel(), word});
    tile_.right =
        std::ranges::equal(depth, stage_.inner, {}, &Axis::id, &Axis::id) ? Right::Packed : Right::Strided;
    tile_.prefetches_weights =
        has_weights_ &&
        strategist_.plan.buffers[stage_[right()].id].bytes().constant_term() > max_resident_weight;
  }

  /// A 16-bit weight is packed as it is, and widened in the tile.
  void keep_narrow() {
    const TermId narrow = beneath_cast(stage_, right());
    if (stage_[reduction_].dtype == DType::F32 && arithmetic_dtype(stage_[narrow].dtype) == DType::F32)
      right() = narrow;
  }

  void prepare_steps_of(int terms) {
    const Axis within = take_at_a_time(terms);
    keep_narrow();
    pack(stage_.inner);
    stage_.inner.pop_back();
    stage_.substitute(Substitution::of_index(within.id, 0));
  }

  void prepare_weights() {
    keep_narrow();
    if (!is_large_and_quantized()) return pack(stage_.inner);
    pack_parts_of(right());
    merge_inner_axes(stage_, left());
    tile_.right = Right::PackedLate;
  }

  bool is_large_and_quantized() {
    if (stage_[right()].dtype != DType::F32 ||
        4 * magnitude(depth_of(right()) * columns_.extent) <= max_resident_weight)
      return false;
    const std::vector<bool> needed = stage_.needed_for(right());
    bool has_codes = false;
    for (const TermId id : count_to(needed.size())) {
      const Term& term = stage_[id];
      if (!needed[id]) continue;
      if (term.kind == Kind::Bind || term.kind == Kind::Check) return false;
      if (term.kind != Kind::Load || is_shared_by_blocks(id)) continue;
      if (size_of(term.dtype) > 1) return false;
      has_codes = true;
    }
    return has_codes;
  }

  Expr depth_of(TermId id) const { return product(extents_of(axes_of(stage_, id, stage_.inner))); }
  bool is_shared_by_blocks(TermId id) { return 8 * magnitude(depth_of(id)) <= magnitude(depth_of(right())); }

  /// Packs the codes as they are, and apart from them the scales and zero points.
  void pack_parts_of(TermId id) {
    if (!stage_.dependents_of(columns_.id)[id]) return;
    if (stage_[id].kind != Kind::Load && !is_shared_by_blocks(id)) {
      for (const TermId operand : std::vector(stage_[id].operands)) pack_parts_of(operand);
    } else if (stage_[id].ahead == 0) {
      strategist_.move_out(stage_, id, axes_of(stage_, id, inner_batch_),
                           Panels{axes_of(stage_, id, stage_.inner), columns_, tile_.panel()});
      stage_.terms[id].ahead = page_bytes;
    }
  }

  void prepare_tensor() {
    const TermId id = beneath_cast(stage_, right());
    if (!is_plain_load(stage_[id])) return pack(stage_.inner);
    const Expr offset = stage_[id].expr;
    const Expr column_stride = *stride_along(offset, columns_.id);
    const Expr step_stride = *stride_along(offset, stage_.inner.back().id);
    // What the slice computes itself is likely read many times, and the caller's tensors are likely weights.
    const bool is_temporary = strategist_.plan.buffers[stage_[id].id].kind == Buffer::Kind::Temporary;
    const bool is_near =
        is_temporary || step_stride.constant().value_or(max_panel_stride + 1) <= max_panel_stride;
    if (id == right() && column_stride == 1 && exact_quotient(columns_.extent, tile_.panel()) &&
        step_stride.range().low >= 0 && is_near) {
      tile_.right = Right::Strided;
    } else if (!is_temporary &&
               (column_stride == 1 || (step_stride == 1 && !is_short(stage_.inner.back(), 8)))) {
      tile_.right = Right::PackedLate;
      // Whole columns make a panel that is dense, which the tiles can prefetch bit by bit.
      tile_.prefetches_weights = id == right() && step_stride == 1 && stage_.inner.size() == 1 &&
                                 column_stride == stage_.inner[0].extent;
      if (!tile_.prefetches_weights)
        stage_.terms[id].ahead = column_stride * (tile_.panel() * size_of(stage_[id].dtype));
    } else {
      std::vector<Axis> depth = stage_.inner;
      sort_by_stride(depth, offset);
      pack(depth);
    }
  }

  Stage& stage_;
  const Strategist& strategist_;
  TermId reduction_;
  Axis columns_;
  bool has_weights_;
  Tiled tile_;
  std::vector<Axis> outer_batch_;
  std::vector<Axis> rows_;
  std::vector<Axis> inner_batch_;
};

}  // namespace

bool tile_product(Stage& stage, const Strategist& strategist) {
  const auto reduction = stage.reduction();
  if (!reduction || stage[*reduction].operands.size() != 2 || stage.inner.empty() ||
      !contains(std::array{DType::F32, DType::F64, DType::I32}, stage[*reduction].dtype))
    return false;
  auto columns = find_columns(strategist.plan, stage, *reduction);
  // Only a tile can add in pairs, even if a view has left it one column.
  if (!columns && stage[*reduction].pairs()) columns = stage.axes.emplace_back(stage.new_axis(1));
  if (!columns) return false;
  Product product(stage, *reduction, *columns, strategist);
  if (!product.is_worth_tiling()) return false;
  if (const Axis last = stage.axes.back();
      last.id != columns->id && !is_short(last, 16) && !is_short(*columns, 8) && stage.store().valid == 1) {
    // An epilogue would scatter its results one by one. A stage of its own turns whole squares.
    std::vector<Axis> order = stage.axes;
    std::ranges::stable_partition(order, [&](const Axis& axis) { return axis.id != columns->id; });
    strategist.move_out(stage, *reduction, order);
    stage.prune();
    return false;
  }
  product.tile();
  return true;
}

}  // namespace rabbet::schedule
