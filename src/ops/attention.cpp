#include "ops/attention.hpp"

#include <cmath>

#include "graph/rewrites.hpp"
#include "ops/arithmetic.hpp"
#include "ops/family.hpp"
#include "ops/normalization.hpp"
#include "ops/products.hpp"
#include "ops/reductions.hpp"

namespace rabbet::ops {
namespace {

const Axes heads_and_length_exchanged{0, 2, 1, 3};
constexpr int key_axis = 4;

}  // namespace

Value split_heads(Value x, const Expr& heads) {
  return transpose(split_axis(with_rank(x, 3, "packed heads"), 2, heads), heads_and_length_exchanged);
}

Value merge_heads(Value x) { return merge_axes(transpose(x, heads_and_length_exchanged), 2, 3); }

Value after_past(Value past, Value x) {
  return past ? ir::concat(Values{with_rank(past, 4, "the past"), x}, 2) : x;
}

Value scaled_for_heads(Value x, double scale, const Expr& head_size) {
  return scale != 0 ? scaled(x, scale) : x * (1 / sqrt(cast(x.builder().formula(head_size), x.dtype())));
}

Attention::Attention(Value queries, Value keys, double scale) : dtype_(queries.dtype()) {
  with_rank(queries, 4, "queries");
  keys = with_shape(
      keys, {queries.size(0), with_rank(keys, 4, "keys").size(1), keys.size(2), queries.size(3)}, "keys");
  shape_ = with_axis_replaced(queries.shape(), 3, {keys.size(2)});
  scores_ = matmul(split_axis(queries, 1, keys.size(1)), unsqueeze(transposed(keys), Axes{2}));
  scores_ = scaled_for_heads(scores_, scale, queries.size(3));
}

Value Attention::grouped(Value x) const { return split_axis(broadcast_to(x, shape_), 1, scores_.size(1)); }

void Attention::cap(double limit) {
  if (limit > 0) scores_ = tanh(scores_ / limit) * limit;
}

void Attention::add(Value bias) {
  if (bias) scores_ = scores_ + grouped(cast(bias, scores_.dtype()));
}

void Attention::allow_only(Value allowed) { scores_ = where(grouped(allowed), scores_, -HUGE_VAL); }

void Attention::normalize(std::optional<DType> precision, Value sink) {
  const Value x = precision == DType::F64 ? cast(scores_, DType::F64) : scores_;
  const auto finite =
      x.dtype() == DType::F64 ? std::numeric_limits<double>::lowest() : std::numeric_limits<float>::lowest();
  Value peak = maximum(greatest(x, {key_axis}), finite);
  if (sink) {
    sink = split_axis(broadcast_to(cast(sink, x.dtype()), with_axis_replaced(shape_, 3, {1})), 1, x.size(1));
    peak = maximum(peak, sink);
  }
  const Value powers = exp(x - peak);
  const Value total = sum(powers, {key_axis});
  // The largest power is 1, so only a row without keys has a smaller sum.
  scores_ = powers / maximum(sink ? total + exp(sink - peak) : total, 1);
}

Value Attention::scores() const { return cast(merge_axes(scores_, 1, 2), dtype_); }

Value Attention::weighted(Value values) const {
  values = widened(with_shape(
      values, {shape_[0], scores_.size(1), shape_[3], with_rank(values, 4, "values").size(3)}, "values"));
  return cast(merge_axes(matmul(cast(scores_, values.dtype()), unsqueeze(values, Axes{2})), 1, 2), dtype_);
}

Value Attention::query_positions() const { return iota(scores_.builder(), {shape_[2], 1}, 0); }
Value Attention::key_positions() const { return iota(scores_.builder(), {shape_[3]}, 0); }

namespace {

/// A mask may cover only the first keys, and then the others are not allowed.
void apply_mask(Operation& op, Attention& attention, Value mask, const Expr& keys) {
  const bool is_bool = mask.dtype() == DType::Bool;
  if (mask.rank() > 0 && op.expect(mask.size(-1) < keys)) {
    const Shape shape = with_axis_replaced(mask.shape(), mask.rank() - 1, {keys});
    const std::vector<Expr> at = indices_of(shape);
    mask = view(is_bool ? mask : as_floats(mask), shape, at, at.back() < mask.size(-1),
                is_bool ? 0.0 : -HUGE_VAL);
  }
  is_bool ? attention.allow_only(mask) : attention.add(mask);
}

/// What the attributes allow of the keys, given where the queries are among them.
void apply_windows(Operation& op, Attention& attention, Value queries) {
  const Value ahead = attention.key_positions() - queries;
  const std::int64_t left = op.integer("left_window_size", -1);
  const std::int64_t right = op.integer("right_window_size", -1);
  op.require(left >= -1 && right >= -1, "expected window sizes of at least -1, not {} and {}", left, right);
  if (op.flag("is_causal")) attention.allow_only(ahead <= 0);
  if (left >= 0) attention.allow_only(ahead >= -left);
  if (right >= 0) attention.allow_only(ahead <= right);
}

Values lower_attention(Operation& op) {
  const bool packed = op.float_input(0).rank() == 3;
  const auto heads = [&](int position, std::string_view count) {
    op.ignore(count);
    return packed ? split_heads(op.input(position), op.positive(count)) : op.input(position);
  };
  const Value queries = heads(0, "q_num_heads");
  const Value past = op.optional_input(4);
  const Value keys = after_past(past, heads(1, "kv_num_heads"));
  const Value values = after_past(op.optional_input(5), heads(2, "kv_num_heads"));
  const auto scale = op.find<float>("scale");
  Attention attention(scale == 0 ? queries * 0 : queries, keys, scale.value_or(0));

  Values stages{attention.scores()};
  attention.cap(op.real("softcap", 0));
  stages.push_back(attention.scores());
  if (const Value mask = op.optional_input(3)) apply_mask(op, attention, mask, keys.size(2));
  Value positions = attention.query_positions() + (past ? past.size(2) : 0);
  if (const Value given = op.optional_input(6)) {
    op.require(!past, "nonpad_kv_seqlen cannot be used with past keys");
    const Value lengths = unsqueeze(with_shape(given, {keys.size(0)}, "nonpad_kv_seqlen"), Axes{1, 2, 3});
    attention.allow_only(attention.key_positions() < lengths);
    positions = positions + (lengths - queries.size(2));
  }
  apply_windows(op, attention, positions);
  stages.push_back(attention.scores());
  attention.normalize(op.dtype("softmax_precision"));
  stages.push_back(attention.scores());

  const std::int64_t stage = op.integer("qk_matmul_output_mode", 0);
  op.require(stage >= 0 && stage <= 3, "expected a 'qk_matmul_output_mode' from 0 to 3, not {}", stage);
  const Value y = attention.weighted(values);
  return {packed ? merge_heads(y) : y, keys, values, stages[stage]};
}

// FlexAttention, in the three steps that its subgraphs lie between. See graph/rewrites.hpp.

Value lower_flex_scores(Operation& op) {
  const Value queries = widened(op.float_input(0));
  const auto scale = op.find<float>("scale");
  const Attention attention(scale == 0 ? queries * 0 : queries, widened(op.float_input(1)),
                            scale.value_or(0));
  return cast(attention.scores(), op.dtype("softmax_precision").value_or(queries.dtype()));
}

/// Input 0 is what a subgraph has made of input 1.
Value modified(Operation& op) {
  require_same_dtype(op.float_input(0), op.input(1));
  return widened(
      with_shape(op.input(0), with_rank(op.input(1), 4, "the scores").shape(), "the result of a subgraph"));
}

Value lower_flex_softmax(Operation& op) { return cast(softmax(modified(op), {3}), op.input(1).dtype()); }

Value lower_flex_values(Operation& op) {
  const Value weights = modified(op);
  const Value values = with_rank(op.float_input(2), 4, "V");
  const Value wide =
      widened(with_shape(values, {weights.size(0), values.size(1), weights.size(3), values.size(3)}, "V"));
  const Value grouped = split_axis(cast(weights, wide.dtype()), 1, values.size(1));
  return cast(merge_axes(matmul(grouped, unsqueeze(wide, Axes{2})), 1, 2), values.dtype());
}

constexpr auto operators = std::to_array<Operator>({
    {"Attention", 23, lower_attention},
    {"FlexAttentionScores", 1, lower_flex_scores, graph::own_domain},
    {"FlexAttentionSoftmax", 1, lower_flex_softmax, graph::own_domain},
    {"FlexAttentionValues", 1, lower_flex_values, graph::own_domain},
});

}  // namespace

Family attention_operators() { return operators; }

}  // namespace rabbet::ops
