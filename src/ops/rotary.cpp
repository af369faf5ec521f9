// Rotary position embeddings.

#include "ops/rotary.hpp"

#include "ops/attention.hpp"
#include "ops/family.hpp"
#include "ops/indexing.hpp"

namespace rabbet::ops {

Value rotate(Value x, Value cosines, Value sines, bool interleaved) {
  const Expr pairs = with_rank(cosines, 3, "cosines").size(2);
  const Expr rest = x.size(3) - 2 * pairs;
  x.assumptions().require(rest >= 0, "a head of size {} does not have {} pairs", x.size(3), pairs);
  const Value a = widened(slice(x, 3, 0, pairs, interleaved ? 2 : 1));
  const Value b = widened(slice(x, 3, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1));
  const auto for_each_head = [&](Value table) {
    return broadcast_to(unsqueeze(widened(with_shape(table, cosines.shape(), "sines")), Axes{1}), a.shape());
  };
  const Value cos = for_each_head(cosines);
  const Value sin = for_each_head(sines);
  const Axes pair_axis{interleaved ? 4 : 3};
  const Values halves{unsqueeze(a * cos - b * sin, pair_axis), unsqueeze(a * sin + b * cos, pair_axis)};
  const Value rotated = cast(merge_axes(ir::concat(halves, pair_axis[0]), 3, 4), x.dtype());
  return ir::concat(Values{rotated, slice(x, 3, 2 * pairs, rest)}, 3);
}

Value rows_at(Value table, Value positions) {
  return look_up(with_rank(table, 2, "a table of angles"), 0, positions);
}

namespace {

Value rotate_as_stated(Operation& op, Value cosines, Value sines, const Expr& default_heads) {
  const Value x = op.float_input(0);
  const std::int64_t stated_heads = op.integer("num_heads", 0);
  const Expr count = stated_heads > 0 ? stated_heads : default_heads;
  const Value heads = x.rank() == 4 ? x : split_heads(x, count);
  const std::int64_t stated = op.integer("rotary_embedding_dim", 0);
  const Expr rotated = stated != 0 ? stated : heads.size(3);
  op.require(eq(2 * with_rank(cosines, 3, "cosines").size(2), rotated),
             "cannot rotate {} elements by {} angles", rotated, cosines.size(2));
  const Value y = rotate(heads, cosines, sines, op.flag("interleaved"));
  return x.rank() == 4 ? y : merge_heads(y);
}

Value lower_rotary_embedding(Operation& op) {
  const Value positions = op.optional_input(3);
  const auto table = [&](int input) {
    return positions ? rows_at(op.input(input), positions) : op.input(input);
  };
  return rotate_as_stated(op, table(1), table(2), /*default_heads=*/0);
}

Value lower_microsoft_rotary_embedding(Operation& op) {
  if (op.flag("is_packed_batching") || op.real("scale", 1) != 1) unsupported("packed batches, or a scale");
  const Value x = with_rank_at_least(op.input(0), 3, "the input");
  Value positions = op.input(1);
  // One number is the position of the first token.
  if (positions.rank() < 2) positions = as_scalar(positions) + iota(op.builder(), {1, x.size(-2)}, 1);
  const Value cosines = rows_at(op.input(2), positions);
  return rotate_as_stated(op, cosines, rows_at(op.input(3), positions),
                          floor_div(x.size(-1), 2 * cosines.size(-1)));
}

constexpr auto operators = std::to_array<Operator>({
    {"RotaryEmbedding", 23, lower_rotary_embedding},
    {"RotaryEmbedding", 1, lower_microsoft_rotary_embedding, microsoft},
});

}  // namespace

Family rotary_operators() { return operators; }

}  // namespace rabbet::ops
