#include "ops/normalization.hpp"

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"
#include "ops/indexing.hpp"
#include "ops/reductions.hpp"

namespace rabbet::ops {

Value softmax(Value x, const Axes& axes) {
  const Value powers = exp(x - greatest(x, axes));
  return powers / sum(powers, axes);
}

Value log_softmax(Value x, const Axes& axes) {
  const Value shifted = x - greatest(x, axes);
  return shifted - log_of_sum_of_powers(shifted, axes);
}

namespace {

struct Normalized {
  Value result;
  Value mean;               ///< Left out if x was not centred.
  Value inverse_deviation;  ///< What x was multiplied by.
};

/// x divided by the root of its mean square over the axes.
Normalized rms_normalize(Value x, const Axes& axes, double epsilon) {
  const Value inverse_deviation = 1 / sqrt(mean(square(x), axes) + epsilon);
  return {.result = x * inverse_deviation, .inverse_deviation = inverse_deviation};
}

/// The same, after the mean is taken off.
Normalized standardize(Value x, const Axes& axes, double epsilon) {
  const Value centre = mean(x, axes);
  Normalized normalized = rms_normalize(x - centre, axes, epsilon);
  normalized.mean = centre;
  return normalized;
}

/// x * scale + bias, which both broadcast to x. The bias may be left out.
Value affine(Value x, Value scale, Value bias) {
  return plus_bias(x * broadcast_to(cast(scale, x.dtype()), x.shape()), bias);
}

double epsilon_of(Operation& op) { return op.real("epsilon", 1e-5F); }

Value hardmax(Value x, const Axes& axes) {
  const Value rows = merge_axes(x, axes.front(), axes.back());
  const Value first = position_of_extreme(Op::Max, rows, axes.front());
  return reshape(equal(iota(x.builder(), rows.shape(), axes.front()), first), x.shape());
}

/// Before opset 13, these run over all the axes from the given one on.
template <Value (*function)(Value, const Axes&)>
Value lower_along_axis(Operation& op) {
  const Value x = op.float_input(0);
  const int axis = checked_axis(op.integer("axis", op.opset() < 13 ? 1 : -1), x.rank());
  return cast(function(widened(x), op.opset() < 13 ? axes_from(axis, x.rank()) : Axes{axis}), x.dtype());
}

template <Normalized (*normalize)(Value, const Axes&, double)>
Values lower_layer_normalization(Operation& op) {
  const Value x = op.float_input(0);
  const Axes axes = axes_from(checked_axis(op.integer("axis", -1), x.rank()), x.rank());
  const DType stash = op.dtype("stash_type").value_or(DType::F32);
  const Value wide = stash == DType::F64 ? cast(x, stash) : widened(x);
  const auto [result, centre, inverse_deviation] = normalize(wide, axes, epsilon_of(op));
  const Value scale = op.float_input(1);
  if (!centre) return {cast(affine(result, scale, {}), scale.dtype()), cast(inverse_deviation, stash)};
  return {cast(affine(result, scale, op.optional_input(2)), x.dtype()), cast(centre, stash),
          cast(inverse_deviation, stash)};
}

Value affine_by_channel(Operation& op, Value x) {
  return affine(x, along_axis(op.input(1), x, 1, "the scale"), along_axis(op.input(2), x, 1, "the bias"));
}

Value lower_instance_normalization(Operation& op) {
  const Value x = with_rank_at_least(op.float_input(0), 3, "the input");
  const Value normalized = standardize(widened(x), axes_from(2, x.rank()), epsilon_of(op)).result;
  return cast(affine_by_channel(op, normalized), x.dtype());
}

Value lower_group_normalization(Operation& op) {
  const Value x = with_rank_at_least(op.float_input(0), 2, "X");
  const Value wide = op.dtype("stash_type") == DType::F64 ? cast(x, DType::F64) : widened(x);
  const Value groups = split_axis(wide, 1, op.positive("num_groups"));
  const Value normalized = standardize(groups, axes_from(2, groups.rank()), epsilon_of(op)).result;
  // At first, the scale and the bias were given for each group.
  const Value result = affine_by_channel(op, op.opset() < 21 ? normalized : reshape(normalized, x.shape()));
  return cast(reshape(result, x.shape()), x.dtype());
}

Values lower_batch_normalization(Operation& op) {
  const Value input = with_rank_at_least(op.float_input(0), 1, "X");
  const Value x = widened(input.rank() == 1 ? unsqueeze(input, Axes{1}) : input);
  const Shape given_shape = op.flag("spatial", true) ? Shape{x.size(1)} : part_of(x.shape(), 1);
  const Shape shape = joined(joined({1}, given_shape), Shape(x.rank() - 1 - given_shape.size(), 1));
  const auto parameter = [&](int position, std::string_view name) {
    return reshape(cast(with_shape(op.float_input(position), given_shape, name), x.dtype()), shape);
  };
  Value centre = parameter(3, "the mean");
  Value variance = parameter(4, "the variance");
  const double momentum = op.real("momentum", 0.9F);

  Values outputs(1);
  if (op.flag("training_mode")) {
    const auto update = [&](Value& statistic, Value of_batch) {
      const Value running = statistic * momentum + of_batch * (1 - momentum);
      outputs.push_back(cast(reshape(running, given_shape), op.input(3).dtype()));
      statistic = of_batch;
    };
    Axes axes = axes_from(1, x.rank());
    axes.front() = 0;
    update(centre, mean(x, axes));
    update(variance, mean(square(x - centre), axes));
  }
  const Value factor = parameter(1, "the scale") / sqrt(variance + epsilon_of(op));
  outputs[0] =
      cast(reshape(affine(x - centre, factor, parameter(2, "the bias")), input.shape()), input.dtype());
  return outputs;
}

Value lower_mean_variance_normalization(Operation& op) {
  const Value x = op.float_input(0);
  Axes axes = checked_axes(op, op.list("axes").value_or(Shape{0, 2, 3}), x.rank());
  if (axes.empty()) axes = count_to(x.rank());
  const Value centred = widened(x) - mean(widened(x), axes);
  const double epsilon = op.real("epsilon", 1e-9F);
  return cast(centred / (sqrt(mean(square(centred), axes)) + epsilon), x.dtype());
}

Value lower_lp_normalization(Operation& op) {
  const Value x = op.float_input(0);
  const Value length =
      norm(widened(x), {checked_axis(op.integer("axis", -1), x.rank())}, op.positive("p", 2));
  return cast(where(equal(length, 0), 0, widened(x) / length), x.dtype());
}

Value lower_lrn(Operation& op) {
  const Value x = widened(with_rank_at_least(op.float_input(0), 2, "X"));
  const std::int64_t size = op.positive("size");
  const Shape shape = joined(x.shape(), {size});
  std::vector<Expr> index = indices_of(x.shape());
  index[1] += Expr::index(x.rank(), size) - (size - 1) / 2;
  const Value neighbours = view(x, shape, index, index[1] >= 0 && index[1] < x.size(1));
  const Value energy = reduce(Op::Add, square(neighbours), {x.rank()}) / size;
  const Value divisor = power(energy * op.real("alpha", 1e-4F) + op.real("bias", 1), op.real("beta", 0.75F));
  return cast(x / divisor, op.input(0).dtype());
}

/// Outputs: the result, two statistics, and the sum that was normalised.
template <Normalized (*normalize)(Value, const Axes&, double)>
Values lower_skip_normalization(Operation& op) {
  const Value x = with_rank_at_least(op.float_input(0), 1, "the input");
  const bool has_shift = normalize == standardize;
  const Value total = plus_bias(plus_bias(widened(x), op.input(1)), op.optional_input(has_shift ? 4 : 3));
  const auto [result, centre, inverse_deviation] =
      normalize(total, {x.rank() - 1}, op.real("epsilon", 1e-12F));
  const Value y = affine(result, op.input(2), has_shift ? op.optional_input(3) : Value());
  return {cast(y, x.dtype()), centre, inverse_deviation, cast(total, x.dtype())};
}

/// Outputs: the normalised sum of the embeddings, the length of each sequence, and that sum.
Values lower_embed_layer_normalization(Operation& op) {
  const Value words = with_rank(op.input(0), 2, "input_ids");
  const auto embed = [&](int table, Value ids) {
    return widened(
        look_up(with_rank(op.float_input(table), 2, "an embedding"), 0, broadcast_to(ids, words.shape())));
  };
  const Value positions = op.optional_input(8);
  Value total = embed(2, words) + embed(3, positions ? positions : iota(op.builder(), words.shape(), 1));
  if (const Value segments = op.optional_input(1)) total = total + embed(4, segments);
  const Value y =
      affine(standardize(total, {2}, op.real("epsilon", 1e-12F)).result, op.input(5), op.input(6));

  op.ignore("mask_index_type");
  const Value mask = op.optional_input(7);
  const Value kept =
      mask ? with_shape(mask, words.shape(), "the mask") : op.builder().literal(0, DType::I32, words.shape());
  const DType dtype = op.input(2).dtype();
  return {cast(y, dtype), reduce(Op::Add, cast(equal(kept, 1), DType::I32), {1}), cast(total, dtype)};
}

constexpr auto operators = std::to_array<Operator>({
    {"BatchNormalization", 7, lower_batch_normalization},
    {"GroupNormalization", 18, lower_group_normalization},
    {"Hardmax", 1, lower_along_axis<hardmax>},
    {"InstanceNormalization", 1, lower_instance_normalization},
    {"LRN", 1, lower_lrn},
    // ONNX Runtime's optimiser wrote it into older models before ONNX had it.
    {"LayerNormalization", 1, lower_layer_normalization<standardize>},
    {"LogSoftmax", 1, lower_along_axis<log_softmax>},
    {"LpNormalization", 1, lower_lp_normalization},
    {"MeanVarianceNormalization", 9, lower_mean_variance_normalization},
    {"RMSNormalization", 23, lower_layer_normalization<rms_normalize>},
    {"SimplifiedLayerNormalization", 1, lower_layer_normalization<rms_normalize>},
    {"Softmax", 1, lower_along_axis<softmax>},
    {"EmbedLayerNormalization", 1, lower_embed_layer_normalization, microsoft},
    {"SkipLayerNormalization", 1, lower_skip_normalization<standardize>, microsoft},
    {"SkipSimplifiedLayerNormalization", 1, lower_skip_normalization<rms_normalize>, microsoft},
});

}  // namespace

Family normalization_operators() { return operators; }

}  // namespace rabbet::ops
