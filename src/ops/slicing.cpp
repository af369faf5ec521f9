// Operators that keep part of a tensor, or surround it.

#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

/// The given axes or else the first `count`, of which there must be that many.
Axes axes_or_first(Operation& op, const std::optional<Shape>& given, std::size_t count, int rank) {
  const Axes first = count_to(count);
  const Shape axes = given.value_or(Shape(first.begin(), first.end()));
  op.require(axes.size() == count, "expected {} axes, not {}", count, axes);
  return checked_axes(op, axes, rank);
}

/// A start or an end of a slice as a position, brought within [low, high].
Expr slice_bound(Operation& op, Expr bound, const Expr& size, const Expr& low, const Expr& high) {
  // Exporters write "to the end" as one huge number or another, which no axis is likely to reach.
  constexpr std::int64_t huge = 1 << 24;
  if (const auto known = bound.constant()) {
    bound = std::clamp(*known, -max_size - 1, max_size);
    if (*known >= huge && op.expect(bound >= high)) return high;
    if (*known <= -huge && op.expect(bound + size <= low)) return min(low, high);
  }
  if (op.expect(bound < 0)) return min(usually_at_least(op, bound + size, low), high);
  return usually_at_most(op, bound, high);
}

Value lower_slice(Operation& op) {
  Value x = op.input(0);
  const auto starts = op.list("starts", 10, 1);
  const auto ends = op.list("ends", 10, 2);
  if (!starts || !ends) invalid_model("the starts or the ends are missing");
  const Axes axes = axes_or_first(op, op.list("axes", 10, 3), starts->size(), x.rank());
  const Shape steps = op.list("steps", 10, 4).value_or(Shape(axes.size(), 1));
  op.require(ends->size() == axes.size() && steps.size() == axes.size(),
             "the starts {}, the ends {} and the steps {} differ in length", *starts, *ends, steps);

  for (const int i : count_to(axes.size())) {
    const Expr size = x.size(axes[i]);
    const std::int64_t step = std::clamp(op.assumptions().pin(steps[i]), -max_size, max_size);
    op.require(step != 0, "a step is 0");
    const Expr last = step > 0 ? size : size - 1;
    const Expr start = slice_bound(op, (*starts)[i], size, 0, last);
    const Expr end = slice_bound(op, (*ends)[i], size, step > 0 ? 0 : -1, last);
    const Expr distance = usually_at_least(op, step > 0 ? end - start : start - end, 0);
    x = slice(x, axes[i], start, ceil_div(distance, std::abs(step)), step);
  }
  return x;
}

/// Equal parts. With `num_outputs`, the last may be smaller.
Shape even_split(Operation& op, const Expr& size, std::int64_t count) {
  const auto stated = op.find<std::int64_t>("num_outputs");
  op.require(stated.value_or(count) == count, "'num_outputs' is {}, but there are {}", stated.value_or(0),
             count);
  if (!stated) return Shape(count, floor_div(size, count));
  Shape lengths(count, ceil_div(size, count));
  lengths.back() = size - lengths.front() * (count - 1);
  return lengths;
}

Values lower_split(Operation& op) {
  const Value x = op.input(0);
  const int axis = checked_axis(op.integer("axis", 0), x.rank());
  const auto count = std::ssize(op.node().outputs);
  op.require(count > 0, "expected one or more outputs");
  Shape lengths = op.list("split", 13, 1, std::max(count, Operation::short_list)).value_or(Shape());
  if (lengths.empty()) lengths = even_split(op, x.size(axis), count);

  op.require(std::ssize(lengths) == count, "cannot split into {} parts of sizes {}", count, lengths);
  const Shape starts = starts_of_parts(op, lengths, x.size(axis));
  return map_to_vector(count_to(count), [&](int i) { return slice(x, axis, starts[i], lengths[i]); });
}

/// A negative amount crops.
struct Padding {
  int axis;
  Expr before;
  Expr after;
};

Value pad_with(Value x, std::span<const Padding> paddings, Value fill) {
  Shape shape = x.shape();
  std::vector<Expr> index = indices_of(shape);
  Expr inside = 1;
  for (const auto& [axis, before, after] : paddings) {
    shape[axis] += before + after;
    x.assumptions().require(shape[axis] >= 0, "cannot pad an axis of size {} by {} and {}", x.size(axis),
                            before, after);
    index[axis] = Expr::index(axis, shape[axis]) - before;
    inside = inside && index[axis] >= 0 && index[axis] < x.size(axis);
  }
  if (const auto number = literal_of(fill)) return view(x, shape, index, inside, *number);
  return where(mask(x.builder(), inside, shape), view(x, shape, index, inside), fill);
}

/// Where a position that may lie off the axis takes its element from.
Expr folded_position(Operation& op, std::string_view mode, const Expr& position, const Expr& size,
                     const Expr& reach) {
  if (mode == "edge") return clamp(position, 0, size - 1);
  if (mode == "wrap") return floor_mod(position, size);
  const Expr period = 2 * (size - 1);
  const Expr forward =
      op.expect(reach < size) ? max(position, -position) : floor_mod(position, max(period, 1));
  return min(forward, period - forward);
}

Value pad_from_itself(Operation& op, Value x, const Padding& padding, std::string_view mode) {
  const auto& [axis, before, after] = padding;
  if (before == 0 && after == 0) return x;
  const Expr first = usually_at_least(op, before, 0) - before;
  const Expr kept = x.size(axis) - first - (usually_at_least(op, after, 0) - after);
  Shape shape = x.shape();
  shape[axis] += before + after;
  op.require(kept > 0 || (eq(kept, 0) && eq(shape[axis], 0)), "cannot pad an axis of size {} by {} and {}",
             x.size(axis), before, after);
  std::vector<Expr> index = indices_of(shape);
  index[axis] = first + folded_position(op, mode, index[axis] - before - first, kept, max(before, after));
  const Value padded = view(x, shape, index);
  if (axis < x.rank() - 1 || kept != x.size(axis)) return padded;
  // Vectors run along this axis, and only those of the margins need to gather.
  return ir::concat(Values{slice(padded, axis, 0, before), x, slice(padded, axis, before + kept, after)},
                    axis);
}

Value lower_pad(Operation& op) {
  Value x = op.input(0);
  const Shape pads = op.list("pads", 11, 1).value_or(Shape());
  const auto given_axes = op.list("axes", 18, 3);
  const std::size_t count = given_axes ? given_axes->size() : x.rank();
  op.require(pads.size() == 2 * count, "expected {} pads, not {}", 2 * count, pads);
  const Axes axes = axes_or_first(op, given_axes, count, x.rank());
  const auto paddings =
      map_to_vector(count_to(count), [&](int i) { return Padding{axes[i], pads[i], pads[count + i]}; });

  const Value given_fill = op.optional_input(2);
  const Value zero = op.builder().literal(op.opset() < 11 ? op.real("value", 0) : 0.0, x.dtype());
  const std::string_view mode = op.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant") {
    if (given_fill) require_same_dtype(x, given_fill);
    return pad_with(x, paddings, given_fill ? as_scalar(given_fill) : zero);
  }
  for (const Padding& padding : paddings) x = pad_from_itself(op, x, padding, mode);
  return x;
}

Value lower_center_crop_pad(Operation& op) {
  const Value x = op.input(0);
  const Shape sizes = op.sizes(op.input(1));
  const auto given_axes = op.list("axes");
  op.require(given_axes || std::ssize(sizes) == x.rank(), "expected {} sizes, not {}", x.rank(), sizes);
  const Axes axes = axes_or_first(op, given_axes, sizes.size(), x.rank());
  const auto paddings = map_to_vector(count_to(axes.size()), [&](int i) {
    const Expr growth = sizes[i] - x.size(axes[i]);
    const Expr before = select(growth >= 0, floor_div(growth, 2), ceil_div(growth, 2));
    return Padding{axes[i], before, growth - before};
  });
  return pad_with(x, paddings, op.builder().literal(0, x.dtype()));
}

Value lower_trilu(Operation& op) {
  const Value x = with_rank_at_least(op.input(0), 2, "the input");
  const Value given = op.optional_input(1);
  const Shape matrix = part_of(x.shape(), x.rank() - 2);
  const Value diagonal = iota(op.builder(), matrix, 1) - iota(op.builder(), matrix, 0);
  const Value k = given ? as_scalar(given) : op.builder().literal(0, DType::I64);
  return where(op.flag("upper", true) ? diagonal >= k : diagonal <= k, x, 0);
}

constexpr auto operators = std::to_array<Operator>({
    {"CenterCropPad", 18, lower_center_crop_pad},
    {"Pad", 2, lower_pad},
    {"Slice", 1, lower_slice},
    {"Split", 2, lower_split},
    {"Trilu", 14, lower_trilu},
});

}  // namespace

Family slicing_operators() { return operators; }

}  // namespace rabbet::ops
