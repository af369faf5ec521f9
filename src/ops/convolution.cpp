#include "ops/convolution.hpp"

#include "ops/family.hpp"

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

/// Here a window's padding is cropped from the result, and its count is the size of what remains.
Windows transposed_windows(Operation& op, const Shape& sizes, const Shape& kernel) {
  Windows windows = stated_windows(op, kernel);
  const std::string_view auto_pad = auto_pad_of(op);
  const Shape extra = sizes_attribute(op, "output_padding", sizes.size(), 0);
  Shape stated = op.list("output_shape").value_or(Shape());
  if (stated.size() == sizes.size() + 2) stated = part_of(stated, 2);
  op.require(stated.empty() || stated.size() == sizes.size(), "expected {} sizes in 'output_shape', not {}",
             sizes.size(), stated);
  for (const int i : count_to(windows.size())) {
    Window& window = windows[i];
    const Expr full = (sizes[i] - 1) * window.stride + window.span() + extra[i];
    if (auto_pad == "VALID") window.before = window.after = 0;
    window.count = full - window.before - window.after;
    if (!stated.empty() || auto_pad.starts_with("SAME")) {
      window.count = stated.empty() ? sizes[i] * window.stride : stated[i];
      share_padding(window, max(full - window.count, 0), auto_pad == "SAME_UPPER");
    }
    op.require(window.count >= 0, "the result would have the size {}", window.count);
  }
  return windows;
}

/// The taps of a transposed convolution, sorted by the phase of the result that they reach: for each spatial
/// axis, an axis of phases and one of taps in the order of the input. Phases with fewer taps get zeros.
Value weights_by_phase(Value weights, const Windows& windows) {
  Shape shape = part_of(weights.shape(), 0, 2);
  std::vector<Expr> index = indices_of(shape);
  Expr exists = 1;
  for (const Window& window : windows) {
    const Expr taps = ceil_div(window.span(), window.stride);
    const int axis = static_cast<int>(shape.size());
    append(shape, Shape{window.stride, taps});
    const Expr offset =
        Expr::index(axis, window.stride) + (taps - 1 - Expr::index(axis + 1, taps)) * window.stride;
    index.push_back(floor_div(offset, window.dilation));
    exists = exists && offset < window.span() && eq(floor_mod(offset, window.dilation), 0);
  }
  return view(weights, shape, index, exists);
}

/// Each phase, a position modulo the stride, is a plain convolution, so no zeros are put between the inputs.
Value lower_conv_transpose(Operation& op) {
  const Value x = op.float_input(0);
  const Shape kernel = kernel_of_weights(op, x, op.input(1));
  const Windows windows = transposed_windows(op, part_of(x.shape(), 2), kernel);
  const Value weights = weights_by_phase(op.input(1), windows);
  const Expr groups = op.positive("group", 1);
  const Expr inputs = floor_div(weights.size(0), groups);
  op.require(eq(x.size(1), weights.size(0)) && eq(weights.size(0), inputs * groups),
             "weights of shape {} in {} groups do not fit an input of shape {}", op.input(1).shape(), groups,
             x.shape());

  const int first_extent = 3 + 2 * std::ssize(windows);
  Shape shape{x.size(0), groups, weights.size(1)};
  Shape extents{inputs};
  Shape merged{x.size(0), groups * weights.size(1)};
  Shape before{0, 0};
  Shape after{0, 0};
  const Expr channel = Expr::index(1, groups) * inputs + Expr::index(first_extent, inputs);
  std::vector<Expr> in_image{Expr::index(0, x.size(0)), channel};
  std::vector<Expr> in_weights{channel, Expr::index(2, weights.size(1))};
  for (const int i : count_to(windows.size())) {
    const Window& window = windows[i];
    const Expr& taps = weights.size(3 + 2 * i);
    const Expr skipped = floor_div(window.before, window.stride);
    const Expr steps = ceil_div(window.before + window.count, window.stride) - skipped;
    const Expr tap = Expr::index(first_extent + 1 + i, taps);
    before.push_back(max(taps - 1 - skipped, 0));
    after.push_back(max(skipped + steps - x.size(2 + i), 0));
    in_image.push_back(before.back() + skipped + Expr::index(3 + 2 * i, steps) + tap - (taps - 1));
    append(in_weights, Shape{Expr::index(4 + 2 * i, window.stride), tap});
    append(shape, Shape{steps, window.stride});
    extents.push_back(taps);
    merged.push_back(steps * window.stride);
  }
  const Value phases = ir::contract({with_border(x, before, after, 0), in_image}, {weights, in_weights},
                                    shape, extents, arithmetic_dtype(x.dtype()));
  // The bias comes before the cropping, so that it is added in the product's epilogue.
  Value y = cast(with_bias(reshape(phases, merged), op.optional_input(2)), x.dtype());
  for (const int i : count_to(windows.size()))
    y = slice(y, 2 + i, floor_mod(windows[i].before, windows[i].stride), windows[i].count);
  return y;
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
