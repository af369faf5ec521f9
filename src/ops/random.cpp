// Operators with random results, which are new in each call.

#include <bit>
#include <numbers>

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"
#include "ops/reductions.hpp"

namespace rabbet::ops {
namespace {

/// Nodes with one seed draw the same numbers, and all others independent ones.
Value draw_bits(Operation& op, const Shape& shape, std::optional<std::int64_t> seed) {
  const std::int64_t stream = seed ? *seed | INT64_MIN : op.node().id;  // No id is negative.
  return ir::random_bits(op.builder(), shape, stream);
}

Value draw_bits(Operation& op, const Shape& shape) {
  const auto seed = op.find<float>("seed");
  return draw_bits(op, shape, seed ? std::optional(std::bit_cast<std::uint32_t>(*seed)) : std::nullopt);
}

/// From 0 to below 1, made of as many of the highest bits as float32 or float64 holds.
Value fraction_of(Value bits, DType dtype) {
  const bool wide = dtype == DType::F64;
  const int kept = wide ? 53 : 24;
  const Value whole = cast(bits >> (64 - kept), wide ? DType::I64 : DType::I32);
  return cast(whole, wide ? DType::F64 : DType::F32) * (1.0 / static_cast<double>(std::int64_t{1} << kept));
}

Value uniform(Operation& op, Value bits, DType dtype) {
  const double low = op.real("low", 0);
  return fraction_of(bits, dtype) * (op.real("high", 1) - low) + low;
}

/// By the Box-Muller transform.
Value normal(Operation& op, Value bits, DType dtype) {
  const Value radius = sqrt(log(1 - fraction_of(bits, dtype)) * -2);
  const Value angle = fraction_of(bits << 32, dtype) * (2 * std::numbers::pi);
  return radius * cos(angle) * op.real("scale", 1) + op.real("mean", 0);
}

using Distribution = Value (*)(Operation&, Value, DType);

Value draw(Operation& op, Distribution distribution, const Shape& shape, DType fallback) {
  const DType dtype = op.dtype("dtype").value_or(fallback);
  if (!is_float(dtype)) invalid_model("expected a float type to draw, not {}", name_of(dtype));
  return cast(distribution(op, draw_bits(op, shape), dtype), dtype);
}

template <Distribution distribution>
Value lower_random(Operation& op) {
  const Shape shape = sizes_attribute(op, "shape", op.attribute<Ints>("shape").size(), 0);
  return draw(op, distribution, shape, DType::F32);
}

template <Distribution distribution>
Value lower_random_like(Operation& op) {
  return draw(op, distribution, op.input(0).shape(), op.input(0).dtype());
}

Value lower_bernoulli(Operation& op) {
  const Value chances = widened(op.float_input(0));
  return cast(fraction_of(draw_bits(op, chances.shape()), chances.dtype()) < chances,
              op.dtype("dtype").value_or(op.input(0).dtype()));
}

/// The class of a draw is the number of classes whose cumulative weight the draw reaches.
Value lower_multinomial(Operation& op) {
  const Value logits = widened(with_rank(op.float_input(0), 2, "the input"));
  op.require(logits.size(1) > 0, "there are no classes to draw from");
  const Value weights = scan(Op::Add, exp(logits - greatest(logits, {1})), 1);
  const Value cumulative = unsqueeze(weights / slice(weights, 1, logits.size(1) - 1, 1), Axes{1});
  const Value draws =
      fraction_of(draw_bits(op, {logits.size(0), op.positive("sample_size", 1), 1}), logits.dtype());
  return cast(reduce(Op::Add, cast(cumulative <= draws, DType::I64), {2}),
              op.dtype("dtype").value_or(DType::I32));
}

Values lower_dropout(Operation& op) {
  const Value x = op.float_input(0);
  const Value given_ratio = op.optional_input(1);
  const Value training = op.optional_input(2);
  const auto seed = op.find<std::int64_t>("seed");
  op.ignore("ratio");  // It was an attribute while the operator had no training mode.
  if (!training || op.expect(eq(op.scalar(training), 0)))
    return {x, op.builder().literal(1, op.opset() < 10 ? x.dtype() : DType::Bool, x.shape())};

  const Value wide = widened(x);
  const Value ratio =
      given_ratio ? cast(as_scalar(given_ratio), wide.dtype()) : op.builder().literal(0.5, wide.dtype());
  const Value kept = fraction_of(draw_bits(op, x.shape(), seed), wide.dtype()) >= ratio;
  return {cast(wide * cast(kept, wide.dtype()) / (1 - ratio), x.dtype()), kept};
}

constexpr auto operators = std::to_array<Operator>({
    {"Bernoulli", 15, lower_bernoulli},
    {"Dropout", 7, lower_dropout},
    {"Multinomial", 7, lower_multinomial},
    {"RandomNormal", 1, lower_random<normal>},
    {"RandomNormalLike", 1, lower_random_like<normal>},
    {"RandomUniform", 1, lower_random<uniform>},
    {"RandomUniformLike", 1, lower_random_like<uniform>},
});

}  // namespace

Family random_operators() { return operators; }

}  // namespace rabbet::ops
