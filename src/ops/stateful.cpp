// Sequence layers that hand a state of fixed size from one call to the next.

#include "ops/activations.hpp"
#include "ops/arithmetic.hpp"
#include "ops/attention.hpp"
#include "ops/convolution.hpp"
#include "ops/family.hpp"
#include "ops/products.hpp"

namespace rabbet::ops {
namespace {

Value state_or_zeros(Value past, const Shape& shape, Value like) {
  return past ? with_shape(past, shape, "past_state") : like.builder().literal(0, like.dtype(), shape);
}

Values lower_causal_conv_with_state(Operation& op) {
  const Value x = with_rank(op.float_input(0), 3, "the input");
  const Value weights =
      with_shape(op.input(1), {x.size(1), 1, with_rank(op.input(1), 3, "the weight").size(2)}, "the weight");
  op.require(weights.size(2) > 0, "the kernel is empty");
  const Window window{
      .taps = weights.size(2), .stride = 1, .dilation = op.positive("dilation", 1), .count = x.size(2)};
  const Expr remembered = window.span() - 1;
  const Value past = state_or_zeros(op.optional_input(3), {x.size(0), x.size(1), remembered}, x);
  const Value samples = ir::concat(Values{past, x}, 2);
  const Value y = with_bias(convolve(samples, weights, x.size(1), {window}), op.optional_input(2));
  const bool activated = op.choice("activation", {"none", "silu", "swish"}) != "none";
  return {cast(activated ? swish(y, 1) : y, x.dtype()), slice(samples, 2, x.size(2), remembered)};
}

/// Each head as many times in a row as makes `count` heads.
Value repeat_heads(Value x, const Expr& count) {
  const Expr times = floor_div(count, x.size(1));
  x.assumptions().require(eq(times * x.size(1), count), "{} heads cannot serve {}", x.size(1), count);
  const Shape shape = with_axis_replaced(x.shape(), 1, {count});
  std::vector<Expr> index = indices_of(shape);
  index[1] = floor_div(index[1], times);
  return view(x, shape, index);
}

Values lower_linear_attention(Operation& op) {
  const auto heads_of = [&](int position, const Expr& count) {
    return cast(split_heads(op.float_input(position), count), DType::F32);
  };
  const Expr query_heads = op.positive("q_num_heads");
  const Expr heads = op.positive(op.integer("v_num_heads", 0) != 0 ? "v_num_heads" : "kv_num_heads");
  const Value queries = repeat_heads(heads_of(0, query_heads), max(query_heads, heads));
  const Expr& steps = queries.size(2);
  const Shape key_shape = with_axis_replaced(queries.shape(), 1, {heads});
  const Value keys = with_shape(repeat_heads(heads_of(1, op.positive("kv_num_heads")), heads), key_shape,
                                "the heads of the keys");
  const Value values = heads_of(2, heads);
  with_shape(values, with_axis_replaced(key_shape, 3, {values.size(3)}), "the heads of the values");
  const Value past =
      state_or_zeros(op.optional_input(3), {keys.size(0), heads, keys.size(3), values.size(3)}, op.input(0));

  const std::string_view rule = op.choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  const Value decay = rule.starts_with("gated") ? broadcast_to(exp(heads_of(4, heads)), key_shape) : Value();
  const Value rate =
      rule.ends_with("delta")
          ? broadcast_to(heads_of(5, with_rank(op.input(5), 3, "beta").size(2)), values.shape())
          : Value();
  op.ignore("chunk_size");

  const Values history = ir::recur(steps, Values{cast(past, DType::F32)}, [&](const Expr& step, auto states) {
    const auto row = [&](Value x) { return slice(x, 2, step, 1); };
    const Value state = decay ? states[0] * transposed(row(decay)) : states[0];
    const Value update = rate ? row(rate) * (row(values) - matmul(row(keys), state)) : row(values);
    return Values{state + transposed(row(keys)) * update};
  });
  const Value states = transpose(slice(history[0], 0, 1, steps), Axes{1, 2, 0, 3, 4});
  const Value y = take(matmul(unsqueeze(queries, Axes{3}), repeat_heads(states, queries.size(1))), 3, 0);
  return {cast(merge_heads(scaled_for_heads(y, op.real("scale", 0), keys.size(3))), op.input(0).dtype()),
          cast(take(history[0], 0, steps), past.dtype()),
          cast(transpose(states, Axes{0, 2, 1, 3, 4}), past.dtype())};
}

constexpr auto operators = std::to_array<Operator>({
    {"CausalConvWithState", 27, lower_causal_conv_with_state},
    {"LinearAttention", 27, lower_linear_attention},
});

}  // namespace

Family stateful_operators() { return operators; }

}  // namespace rabbet::ops
