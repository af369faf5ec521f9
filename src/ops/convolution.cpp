#include "ops/convolution.hpp"

#include "ops/family.hpp"
#include "ops/transposed_convolution.hpp"

namespace rabbet::ops {

Shape kernel_of_weights(Operation& op, Value x, Value weights) {
  require_same_dtype(x, weights);
  Shape kernel = part_of(with_rank(weights, with_rank_at_least(x, 3, "X").rank(), "W").shape(), 2);
  Shape stated = op.list("kernel_shape").value_or(Shape());
  if (stated.empty()) return kernel;
  with_shape(weights, joined(part_of(weights.shape(), 0, 2), stated), "W");
  return stated;
}

Value convolve(Value x, Value weights, const Expr& groups, const Windows& windows) {
  const Expr& inputs = weights.size(1);
  const Expr outputs = floor_div(weights.size(0), groups);
  x.assumptions().require(eq(x.size(1), inputs * groups) && eq(weights.size(0), outputs * groups),
                          "weights of shape {} in {} groups do not fit an input of shape {}", weights.shape(),
                          groups, x.shape());
  const Shape counts = map_to_vector(windows, &Window::count);
  const Shape shape = joined({x.size(0), groups, outputs}, counts);
  const Shape extents = joined({inputs}, map_to_vector(windows, &Window::taps));

  const std::vector<Expr> at = indices_of(joined(shape, extents));
  const Expr& group = at[1];
  const Expr& channel = at[shape.size()];
  const Shape taps = part_of(at, std::ssize(shape) + 1);
  const ir::Factor image{padded(x, windows, 0), joined({at[0], group * inputs + channel},
                                                       tap_positions(windows, part_of(at, 3), taps))};
  const ir::Factor filter{weights, joined({group * outputs + at[2], channel}, taps)};
  return reshape(contract(image, filter, shape, extents, arithmetic_dtype(x.dtype())),
                 joined({x.size(0), groups * outputs}, counts));
}

Value convolve(Operation& op, Value x, Value weights) {
  const Shape kernel = kernel_of_weights(op, x, weights);
  return convolve(x, weights, op.positive("group", 1), sliding_windows(op, part_of(x.shape(), 2), kernel));
}

Value with_bias(Value y, Value bias) { return bias ? y + along_axis(widened(bias), y, 1, "the bias") : y; }

namespace {

Value lower_conv(Operation& op) {
  const Value x = op.float_input(0);
  return cast(with_bias(convolve(op, x, op.input(1)), op.optional_input(2)), x.dtype());
}

Value lower_col2im(Operation& op) {
  const Value columns = with_rank(op.input(0), 3, "the input");
  const Shape sizes = op.sizes(op.input(1));
  const Shape kernel = op.sizes(with_shape(op.input(2), {std::ssize(sizes)}, "block_shape"));
  const Windows windows = sliding_windows(op, sizes, kernel);
  const Shape outer{columns.size(0), floor_div(columns.size(1), product(kernel))};
  const Shape counts = map_to_vector(windows, &Window::count);
  const Shape shape = joined(joined(outer, kernel), counts);
  const Value taps = reshape(
      with_shape(columns, {outer[0], outer[1] * product(kernel), product(counts)}, "the input"), shape);

  const std::vector<Expr> at = indices_of(shape);
  const Shape targets =
      joined({at[0], at[1]}, tap_positions(windows, part_of(at, 2 + std::ssize(sizes)), part_of(at, 2)));
  const Values positions =
      map_to_vector(targets, [&](const Expr& target) { return op.builder().formula(target, shape); });
  const Value blank = padded(op.builder().literal(0, columns.dtype(), joined(outer, sizes)), windows, 0);
  Value image = scatter(blank, positions, taps, columns.dtype() == DType::Bool ? Op::Max : Op::Add);
  for (const int i : count_to(sizes.size())) image = slice(image, 2 + i, windows[i].before, sizes[i]);
  return image;
}

constexpr auto operators = std::to_array<Operator>({
    {"Col2Im", 18, lower_col2im},
    {"Conv", 1, lower_conv},
    {"ConvTranspose", 1, lower_conv_transpose},
});

}  // namespace

Family convolution_operators() { return operators; }

}  // namespace rabbet::ops
