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
  const int within_pair = interleaved ? 4 : 3;
  const Shape shape = with_axis_replaced(x.shape(), 3, interleaved ? Shape{pairs, 2} : Shape{2, pairs});
  const Value own = reshape(slice(x, 3, 0, 2 * pairs), shape);
  const auto for_each_head = [&](Value table) {
    return broadcast_to(unsqueeze(widened(with_shape(table, cosines.shape(), "sines")), Axes{1, within_pair}),
                        shape);
  };
  const Value other = widened(flipped(own, within_pair));
  const Value turned = where(mask(x.builder(), eq(Expr::index(within_pair, 2), 0), shape), -other, other);
  const Value rotated = merge_axes(
      cast(widened(own) * for_each_head(cosines) + turned * for_each_head(sines), x.dtype()), 3, 4);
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
