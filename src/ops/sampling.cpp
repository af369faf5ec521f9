// Operators that read an image at coordinates that are data.

#include <cmath>

#include "ops/convolution.hpp"
#include "ops/family.hpp"
#include "ops/indexing.hpp"
#include "ops/interpolation.hpp"
#include "ops/products.hpp"
#include "ops/reductions.hpp"

namespace rabbet::ops {
namespace {

/// A neighbour along one axis. Its position is a whole float, and one off the image reads as zero.
struct Tap {
  Value position;
  Value weight;
};

using Taps = std::vector<Tap>;

Taps linear_taps(Value x) {
  const Value low = floor(x);
  return {{low, 1 - (x - low)}, {low + 1, x - low}};
}

Taps cubic_taps(Value x) {
  return map_to_vector(count_to(4), [&](int i) {
    const Value position = floor(x) + (i - 1);
    return Tap{position, cubic_weight(position - x, -0.75)};
  });
}

/// The images, stored with the channels innermost if those can fill a vector. A sample then takes one load
/// for many channels, in place of a gather.
Value channels_last(Value images) {
  if (images.size(1).constant().value_or(8) < 8) return images;
  Axes there = count_to(images.rank());
  Axes back = there;
  std::rotate(there.begin() + 1, there.begin() + 2, there.end());
  std::rotate(back.begin() + 1, back.end() - 1, back.end());
  return transpose(stored(transpose(images, there)), back);
}

/// Combines the weighted pixels at every choice of one tap for each spatial axis. `batch` says which image
/// each element of the result reads, and axis 1 of the result is the channel.
Value read_at_taps(Value images, Value batch, std::span<const Taps> axes, const Shape& shape,
                   Op combine = Op::Add) {
  const Shape choices = map_to_vector(axes, [](const Taps& taps) { return Expr(std::ssize(taps)); });
  if (axes.size() > 4) unsupported("sampling in {} dimensions", axes.size());
  images.assumptions().require(product(part_of(images.shape(), 2)) > 0, "cannot sample an image of shape {}",
                               images.shape());
  Value total;
  for (const int number : count_to(product(choices).constant_term())) {
    const std::vector<Expr> choice = position_of(number, choices);
    Values positions{batch, iota(images.builder(), shape, 1)};
    Value weight = images.builder().literal(1, images.dtype());
    Value inside = images.builder().literal(1, DType::Bool);
    for (const int i : count_to(axes.size())) {
      const Tap& tap = axes[i][choice[i].constant_term()];
      const Value position = cast(tap.position, DType::I64);
      positions.push_back(clip(position, 0, images.size(2 + i) - 1));
      inside = inside & equal(position, positions.back());
      weight = weight * tap.weight;
    }
    const Value term = where(inside, gather(images, positions, shape), 0) * weight;
    total = total ? apply(combine, total, term) : term;
  }
  return total;
}

/// x folded into the range from `low` that is `width` wide, as between two mirrors.
Value reflected(Value x, double low, const Expr& width) {
  const Expr period = max(2 * width, 1);
  const Value phase = (x - low) - floor((x - low) / period) * period;
  return minimum(phase, maximum(2 * width - phase, 0)) + low;
}

Value lower_grid_sample(Operation& op) {
  const Value x = as_floats(with_rank_at_least(op.input(0), 3, "X"));
  const int rank = x.rank();
  const Shape points = part_of(with_rank(op.float_input(1), rank, "the grid").shape(), 1, rank - 1);
  const Value grid = with_shape(op.input(1), joined(joined({x.size(0)}, points), {rank - 2}), "the grid");
  const std::string_view mode = op.choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  const std::string_view padding = op.choice("padding_mode", {"zeros", "border", "reflection"});
  const bool corners = op.flag("align_corners");

  const auto axes = map_to_vector(count_to(rank - 2), [&](int i) {
    const Expr& size = x.size(2 + i);
    const auto onto_image = [&](Value at) {
      if (padding == "reflection") at = corners ? reflected(at, 0, size - 1) : reflected(at, -0.5, size);
      return padding == "zeros" ? at : clip(at, 0, size - 1);
    };
    // The grid lists the coordinates of a point from the last axis to the first.
    const Value unit = unsqueeze(cast(take(grid, rank - 1, rank - 3 - i), x.dtype()), Axes{1}) + 1;
    const Value at = corners ? unit / 2 * (size - 1) : (unit * size - 1) / 2;
    if (mode == "nearest") return Taps{{onto_image(round(at)), op.builder().literal(1, x.dtype())}};
    if (mode.ends_with("linear")) return linear_taps(onto_image(at));
    Taps taps = cubic_taps(at);
    for (Tap& tap : taps) tap.position = round(onto_image(tap.position));
    return taps;
  });
  const Shape shape = joined({x.size(0), x.size(1)}, points);
  const Value y = read_at_taps(channels_last(x), iota(op.builder(), shape, 0), axes, shape);
  return cast(channels_last(y), op.input(0).dtype());
}

Value lower_affine_grid(Operation& op) {
  const Shape sizes = op.sizes(op.input(1));
  op.require(sizes.size() == 4 || sizes.size() == 5, "expected the shape of 2-D or 3-D images, not {}",
             sizes);
  const Shape points = part_of(sizes, 2);
  const int rank = static_cast<int>(points.size());
  const Value theta = widened(with_shape(op.float_input(0), {sizes[0], rank, rank + 1}, "theta"));
  const auto column = [&](int i) { return unsqueeze(take(theta, 2, i), axes_from(1, rank + 1)); };
  const bool corners = op.flag("align_corners");
  Value grid = column(rank);
  for (const int axis : count_to(rank)) {
    const Value steps =
        cast(iota(op.builder(), joined(points, {1}), axis) * 2 + (corners ? 0 : 1), theta.dtype());
    grid = grid + (steps / (corners ? max(points[axis] - 1, 1) : points[axis]) - 1) * column(rank - 1 - axis);
  }
  return cast(grid, op.input(0).dtype());
}

// The operators on boxes read [box, channel, bin row, bin column, row in the bin, column in the bin].

/// Counts along one axis of the shape, and has size 1 along the others.
Value counter(Operation& op, const Shape& shape, int axis) {
  return iota(op.builder(), with_axis_replaced(Shape(shape.size(), 1), axis, {shape[axis]}), axis);
}

/// Every bin gets as many samples as the largest needs. Finding that out may end the slice.
Expr most_of(Operation& op, Value samples) {
  return op.sizes(maximum(reduce(Op::Max, cast(samples, DType::I64), count_to(samples.rank())), 1)).front();
}

Value lower_roi_align(Operation& op) {
  const Value x = widened(with_rank(op.float_input(0), 4, "X"));
  const Expr count = with_rank(op.input(2), 1, "batch_indices").size(0);
  const bool half_pixel = op.opset() >= 16 && op.choice("coordinate_transformation_mode",
                                                        {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Value boxes = widened(with_shape(op.input(1), {count, 4}, "rois")) * op.real("spatial_scale", 1) -
                      (half_pixel ? 0.5 : 0);
  const std::int64_t ratio = op.integer("sampling_ratio", 0);
  const Axes per_box = axes_from(1, 6);

  Shape shape{count, x.size(1), op.positive("output_height", 1), op.positive("output_width", 1), 1, 1};
  Value used = op.builder().literal(1, DType::Bool);
  Value on_image = used;
  Value samples_in_bin = op.builder().literal(1, x.dtype());
  const auto axes = map_to_vector(count_to(2), [&](int i) {
    const Value start = unsqueeze(take(boxes, 1, 1 - i), per_box);
    const Value extent = unsqueeze(take(boxes, 1, 3 - i), per_box) - start;
    const Value bin = (half_pixel ? extent : maximum(extent, 1)) / shape[2 + i];
    const Value samples = ratio > 0 ? op.builder().literal(ratio, x.dtype()) : maximum(ceil(bin), 0);
    shape[4 + i] = most_of(op, samples);
    const auto count_along = [&](int axis) { return cast(counter(op, shape, axis), x.dtype()); };
    const Value at =
        start + count_along(2 + i) * bin + (count_along(4 + i) + 0.5) * bin / maximum(samples, 1);
    used = used & (count_along(4 + i) < samples);
    on_image = on_image & (at >= -1) & (at <= x.size(2 + i));
    samples_in_bin = samples_in_bin * samples;
    return linear_taps(clip(at, 0, x.size(2 + i) - 1));
  });

  const Op combine = op.choice("mode", {"avg", "max"}) == "avg" ? Op::Add : Op::Max;
  const Value batch = unsqueeze(checked_positions(op.input(2), x.size(0)), per_box);
  const Value samples = where(on_image, read_at_taps(channels_last(x), batch, axes, shape, combine), 0);
  const Value bins =
      reduce(combine, where(used, samples, combine == Op::Add ? 0 : -HUGE_VAL), {4, 5}, /*keep_axes=*/true);
  const Value y = where(samples_in_bin > 0, combine == Op::Add ? bins / samples_in_bin : bins, 0);
  return cast(channels_last(reshape(y, part_of(shape, 0, 4))), op.input(0).dtype());
}

Value lower_max_roi_pool(Operation& op) {
  const Value x = widened(with_rank(op.float_input(0), 4, "X"));
  const Value rois = widened(with_shape(op.input(1), {with_rank(op.input(1), 2, "rois").size(0), 5}, "rois"));
  const Value exact = rois * op.real("spatial_scale", 1);
  const Value corners = where(exact < 0, ceil(exact - 0.5), floor(exact + 0.5));
  const auto column = [](Value table, int i) { return unsqueeze(take(table, 1, i), axes_from(1, 6)); };
  op.attribute<Ints>("pooled_shape");
  op.require(x.size(2) * x.size(3) > 0, "cannot pool an image of shape {}", x.shape());

  Shape shape = joined(joined({rois.size(0), x.size(1)}, sizes_attribute(op, "pooled_shape", 2, 1)), {1, 1});
  Values positions{checked_positions(cast(column(rois, 0), DType::I64), x.size(0)), counter(op, shape, 1)};
  Value inside = op.builder().literal(1, DType::Bool);
  Value has_pixels = inside;
  for (const int i : count_to(2)) {
    const Value start = column(corners, 2 - i);
    const Value bin = maximum(column(corners, 4 - i) - start + 1, 1) / shape[2 + i];
    const Value which = cast(counter(op, shape, 2 + i), x.dtype());
    const Value first = clip(cast(start + floor(which * bin), DType::I64), 0, x.size(2 + i));
    const Value end = clip(cast(start + ceil((which + 1) * bin), DType::I64), 0, x.size(2 + i));
    shape[4 + i] = most_of(op, end - first);
    const Value pixel = first + counter(op, shape, 4 + i);
    positions.push_back(minimum(pixel, x.size(2 + i) - 1));
    inside = inside & (pixel < end);
    has_pixels = has_pixels & (first < end);
  }
  const Value y =
      where(has_pixels, greatest(where(inside, gather(x, positions, shape), -HUGE_VAL), {4, 5}), 0);
  return cast(reshape(y, part_of(shape, 0, 4)), op.input(0).dtype());
}

/// Samples every tap of every window, and multiplies those by the weights.
Value lower_deform_conv(Operation& op) {
  const Value x = op.float_input(0);
  const Shape kernel = kernel_of_weights(op, x, op.input(1));
  const Windows windows = sliding_windows(op, part_of(x.shape(), 2), kernel);
  const int rank = static_cast<int>(kernel.size());
  const Shape counts = map_to_vector(windows, &Window::count);
  const Expr offset_groups = op.positive("offset_group", 1);
  const Expr channels_per_group = split_axis(x, 1, offset_groups).size(2);

  const Shape shape = joined({x.size(0), x.size(1), product(kernel)}, counts);
  const std::vector<Expr> at = indices_of(shape);
  // For a tensor that has `width` channels for each tap of each offset group.
  const auto for_each_sample = [&](Value table, int width, int which, std::string_view name) {
    const Expr channel = (floor_div(at[1], channels_per_group) * shape[2] + at[2]) * width + which;
    table = with_shape(table, joined({x.size(0), offset_groups * shape[2] * width}, counts), name);
    return widened(view(table, shape, joined({at[0], channel}, part_of(at, 3))));
  };
  const std::vector<Expr> regular = tap_positions(windows, part_of(at, 3), position_of(at[2], kernel));
  const auto axes = map_to_vector(count_to(rank), [&](int i) {
    const Value offsets = for_each_sample(op.input(2), rank, i, "the offset");
    return linear_taps(offsets +
                       cast(op.builder().formula(regular[i] - windows[i].before, shape), offsets.dtype()));
  });
  Value samples = read_at_taps(widened(x), iota(op.builder(), shape, 0), axes, shape);
  if (const Value mask = op.optional_input(4)) samples = samples * for_each_sample(mask, 1, 0, "the mask");

  const Expr groups = op.positive("group", 1);
  const Value columns = merge_axes(merge_axes(split_axis(samples, 1, groups), 4, 3 + rank), 2, 3);
  const Value filters = split_axis(merge_axes(widened(op.input(1)), 1, 1 + rank), 0, groups);
  const Value y = reshape(matmul(filters, columns), joined({x.size(0), op.input(1).size(0)}, counts));
  return cast(with_bias(y, op.optional_input(3)), x.dtype());
}

constexpr auto operators = std::to_array<Operator>({
    {"AffineGrid", 20, lower_affine_grid},
    {"DeformConv", 19, lower_deform_conv},
    {"GridSample", 16, lower_grid_sample},
    {"MaxRoiPool", 1, lower_max_roi_pool},
    {"RoiAlign", 10, lower_roi_align},
});

}  // namespace

Family sampling_operators() { return operators; }

}  // namespace rabbet::ops
