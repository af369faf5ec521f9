// The attention operators that ONNX Runtime's optimiser writes into models.

#include "graph/rewrites.hpp"
#include "ops/attention.hpp"
#include "ops/family.hpp"
#include "ops/indexing.hpp"
#include "ops/products.hpp"
#include "ops/quantization.hpp"
#include "ops/rotary.hpp"

namespace rabbet::ops {
namespace {

void refuse_flags(Operation& op, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (op.flag(name)) unsupported("the attribute '{}'", name);
  }
}

/// The keys that are no padding, from flags for each key or each query and key, or from the end of each
/// sequence, which may be followed by the start of each.
Value unpadded_keys(Operation& op, const Attention& attention, Value mask, const Expr& batch) {
  if (mask.rank() == 2) return unsqueeze(mask > 0, Axes{1, 2});
  if (mask.rank() == 3) return unsqueeze(mask > 0, Axes{1});
  if (mask.rank() != 1 || !op.expect(eq(mask.size(0), batch) || eq(mask.size(0), 2 * batch)))
    unsupported("a mask of shape {}", op.assumptions().describe(mask.shape()));
  const auto bounds = [&](const Expr& first) {
    return unsqueeze(cast(slice(mask, 0, first, batch), DType::I64), Axes{1, 2, 3});
  };
  const Value before_end = attention.key_positions() < bounds(0);
  return op.expect(eq(mask.size(0), batch)) ? before_end
                                            : before_end & (attention.key_positions() >= bounds(batch));
}

Value attend(Operation& op, Value queries, Value keys, Value values, Value mask, Value bias) {
  Attention attention(queries, keys, op.real("scale", 0));
  attention.add(bias);
  const double penalty = op.real("mask_filter_value", -10000);
  if (mask) {
    attention.add(where(unpadded_keys(op, attention, mask, queries.size(0)), 0,
                        op.builder().literal(penalty, DType::F32)));
  }
  if (op.flag("unidirectional"))
    attention.allow_only(attention.key_positions() <=
                         attention.query_positions() + (keys.size(2) - queries.size(2)));
  attention.normalize();
  return merge_heads(attention.weighted(values));
}

/// The parts that lie side by side on the last axis.
Values side_by_side(Value packed, const Shape& sizes) {
  Expr end;
  const Values parts = map_to_vector(
      sizes, [&](const Expr& size) { return slice(packed, packed.rank() - 1, (end += size) - size, size); });
  packed.assumptions().require(eq(end, packed.size(-1)), "cannot split {} into the sizes {}", packed.shape(),
                               sizes);
  return parts;
}

/// Self-attention on projected queries, keys and values. The past and the present are keys and values
/// stacked.
Values attend_to_itself(Operation& op, Value projected, Value mask, Value past, Value bias) {
  refuse_flags(op, {"do_rotary", "past_present_share_buffer"});
  with_rank(projected, 3, "the projected input");
  const Shape sizes = op.list("qkv_hidden_sizes") ? sizes_attribute(op, "qkv_hidden_sizes", 3, 1)
                                                  : Shape(3, floor_div(projected.size(2), 3));
  Values parts = side_by_side(projected, sizes);
  for (Value& part : parts) part = split_heads(part, op.positive("num_heads"));
  if (!past && !op.wants_output(1)) return {attend(op, parts[0], parts[1], parts[2], mask, bias)};
  Value present = ir::concat(Values{unsqueeze(parts[1], Axes{0}), unsqueeze(parts[2], Axes{0})}, 0);
  if (past) {
    op.require(eq(with_rank(past, 5, "the past").size(0), 2),
               "expected keys and values in a past of shape {}", past.shape());
    present = ir::concat(Values{past, present}, 3);
  }
  return {attend(op, parts[0], take(present, 0, 0), take(present, 0, 1), mask, bias), present};
}

Values lower_attention(Operation& op) {
  const Value x = op.float_input(0);
  const Value projected = cast(plus_bias(matmul(x, op.input(1)), op.optional_input(2)), x.dtype());
  op.ignore("rotary_embedding_dim");
  return attend_to_itself(op, projected, op.optional_input(3), op.optional_input(4), op.optional_input(5));
}

Values lower_q_attention(Operation& op) {
  const Value product = matmul(Quantized{op.input(0), op.input(3), op.optional_input(6)},
                               Quantized{op.input(1), op.input(4), op.optional_input(7)});
  const Value projected = cast(plus_bias(product, op.input(2)), op.float_input(2).dtype());
  return attend_to_itself(op, projected, op.optional_input(5), op.optional_input(8), {});
}

Values lower_multi_head_attention(Operation& op) {
  if (!op.optional_input(2)) unsupported("packed queries, keys and values");
  Values parts{with_rank(op.float_input(0), 3, "the query"), op.input(1), op.input(2)};
  // Keys and values that already have heads are those of an earlier call, and have their bias.
  const bool cached = parts[1].rank() == 4;
  Values biases(3);
  if (const Value bias = op.optional_input(3)) {
    const Expr& hidden = parts[0].size(2);
    const Expr rest = with_rank(bias, 1, "the bias").size(0) - 2 * hidden;
    op.require(rest >= 0, "a bias of shape {} is too short", bias.shape());
    biases = side_by_side(bias, {hidden, hidden, rest});
  }
  for (const int i : count_to(cached ? 1 : 3))
    parts[i] = split_heads(plus_bias(parts[i], biases[i]), op.positive("num_heads"));
  const Value keys = after_past(op.optional_input(6), parts[1]);
  const Value values = after_past(op.optional_input(7), parts[2]);
  return {attend(op, parts[0], keys, values, op.optional_input(4), op.optional_input(5)), keys, values};
}

/// A cache of `capacity` positions, in which each sequence has its first `kept` past ones, then the new ones,
/// then zeros.
Value updated_cache(Value past, Value fresh, Value kept, const Expr& capacity) {
  const Value both = after_past(past, fresh);
  const Shape shape = with_axis_replaced(both.shape(), 2, {capacity});
  Values positions = own_positions(both.builder(), shape);
  const Value time = positions[2];
  positions[2] =
      minimum(where(time < kept, time, time - kept + (both.size(2) - fresh.size(2))), both.size(2) - 1);
  return where(time < kept + fresh.size(2), gather(both, positions, shape), 0);
}

/// The total length, and the shortest of the sequences'. See graph/rewrites.hpp.
Value lower_length_range(Operation& op) {
  const Value shortest =
      reduce(Op::Min, cast(flattened(op.input(0)), DType::I64) + 1, {0}, /*keep_axes=*/true);
  return ir::concat(Values{unsqueeze(cast(as_scalar(op.input(1)), DType::I64), Axes{0}), shortest}, 0);
}

Values lower_group_query_attention(Operation& op) {
  refuse_flags(op, {"sliding_window_cache", "qk_output", "kv_cache_bit_width"});
  const Expr heads = op.positive("num_heads");
  const Expr kv_heads = op.positive("kv_num_heads");
  Values parts{with_rank(op.float_input(0), 3, "the query"), op.optional_input(1), op.optional_input(2)};
  if (!parts[1] || !parts[2]) {
    const Expr size = floor_div(parts[0].size(2), heads + 2 * kv_heads);
    parts = side_by_side(parts[0], {heads * size, kv_heads * size, kv_heads * size});
  }
  for (const int i : count_to(3)) parts[i] = split_heads(parts[i], i == 0 ? heads : kv_heads);
  const Expr batch = parts[0].size(0);
  const Expr count = parts[0].size(2);
  const Value past = op.optional_input(3);
  const Expr stored = past ? with_rank(past, 4, "the past").size(2) : 0;
  const Value range = flattened(op.input(6));
  const bool has_shortest = op.expect(eq(range.size(0), 2));
  const Expr total = op.sizes(has_shortest ? take(range, 0, 0) : as_scalar(range)).front();
  op.require(count > 0 && count <= total && total <= stored + count,
             "{} new and {} past tokens do not make {}", count, stored, total);

  // A sequence of a first prompt may be shorter than the new tokens, and then the rest of those is padding.
  const Value lengths = checked_lengths(reshape(op.input(5), {batch, 1, 1, 1}) + 1, total);
  const Value kept = maximum(lengths - count, 0);
  const Value given_positions = op.optional_input(9);
  const Value cosines = op.optional_input(7);
  const Value sines = op.optional_input(8);
  const bool interleaved = op.flag("rotary_interleaved");
  if (op.flag("do_rotary")) {
    op.require(cosines && sines, "cos_cache or sin_cache is missing");
    const Value at =
        given_positions ? given_positions : reshape(kept, {batch, 1}) + iota(op.builder(), {count}, 0);
    for (const int i : {0, 1})
      parts[i] = rotate(parts[i], rows_at(cosines, at), rows_at(sines, at), interleaved);
  }
  // Without padding the new tokens simply follow the past, which can then stay where it is.
  const bool appends = past && has_shortest && op.expect(eq(total, stored + count)) &&
                       op.expect(eq(op.scalar(take(range, 0, 1)), total));
  const auto present = [&](Value old, Value fresh) {
    return appends ? after_past(old, fresh) : updated_cache(old, fresh, kept, max(stored, total));
  };
  const Value keys = present(past, parts[1]);
  const Value values = present(past ? op.input(4) : op.optional_input(4), parts[2]);
  op.require(eq(values.size(2), keys.size(2)), "the past keys and values differ in length");

  Attention attention(parts[0], slice(keys, 2, 0, total), op.real("scale", 0));
  attention.cap(op.real("softcap", 0));
  attention.add(op.optional_input(10));
  const Value behind = attention.query_positions() + kept - attention.key_positions();
  attention.allow_only(attention.key_positions() < lengths);
  if (op.flag("causal", true)) attention.allow_only(behind >= 0);
  if (const std::int64_t window = op.integer("local_window_size", -1); window >= 0)
    attention.allow_only(behind < window);
  Value sink = op.integer("smooth_softmax", 0) == 1 ? op.builder().literal(0, DType::F32) : Value();
  if (const Value given = op.optional_input(11))
    sink = unsqueeze(with_shape(given, {heads}, "head_sink"), Axes{1, 2});
  attention.normalize(std::nullopt, sink);
  return {merge_heads(attention.weighted(slice(values, 2, 0, total))), keys, values};
}

constexpr auto operators = std::to_array<Operator>({
    {"Attention", 1, lower_attention, microsoft},
    {"GroupQueryAttention", 1, lower_group_query_attention, microsoft},
    {"MultiHeadAttention", 1, lower_multi_head_attention, microsoft},
    {"QAttention", 1, lower_q_attention, microsoft},
    {"LengthRange", 1, lower_length_range, graph::own_domain},
});

}  // namespace

Family fused_attention_operators() { return operators; }

}  // namespace rabbet::ops
