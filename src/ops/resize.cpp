// Resize, one axis at a time. Coordinates are exact fractions, so every neighbour is a view of the input.

#include <cmath>

#include "ops/family.hpp"
#include "ops/interpolation.hpp"
#include "ops/reductions.hpp"

namespace rabbet::ops {
namespace {

/// Floats are taken in steps of one over this, and sizes up to it, so that no product overflows.
constexpr std::int64_t resolution = 1 << 24;

struct Fraction {
  Expr numerator = 1;
  Expr denominator = 1;
};

Fraction reduced(const Expr& numerator, const Expr& denominator) {
  if (const auto whole = exact_quotient(numerator, denominator)) return {*whole, 1};
  if (const auto parts = exact_quotient(denominator, numerator)) return {1, *parts};
  return {numerator, denominator};
}

/// The simplest fraction that rounds to this float32: 0.6 means 3/5.
Fraction fraction_of(double scale) {
  for (std::int64_t denominator = 1; denominator <= 4096; ++denominator) {
    const double numerator = std::round(scale * static_cast<double>(denominator));
    if (static_cast<float>(numerator / static_cast<double>(denominator)) == scale)
      return {std::llround(numerator), denominator};
  }
  return {std::llround(scale * resolution), resolution};
}

struct Stretch {
  int axis;
  Expr from;
  Expr to;
  Fraction scale;
  /// The region of interest, in steps of 1 / resolution.
  std::int64_t start = 0;
  std::int64_t end = resolution;
};

struct Method {
  std::string_view mode;
  std::string_view coordinates;
  std::string_view rounding;
  bool antialias = false;
  bool exclude_outside = false;
  double cubic_slope = 0;
  double extrapolation = 0;

  bool crops() const { return coordinates == "tf_crop_and_resize"; }
};

Method method_of(Operation& op) {
  if (op.opset() < 11) return {op.choice("mode", {"nearest", "linear"}), "asymmetric", "legacy"};
  return {op.choice("mode", {"nearest", "linear", "cubic"}),
          op.choice("coordinate_transformation_mode",
                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                     "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
          op.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
          op.flag("antialias"),
          op.flag("exclude_outside"),
          op.real("cubic_coeff_a", -0.75F),
          op.real("extrapolation_value", 0)};
}

/// Where in the input position i of the result lies.
Fraction source_of(Operation& op, std::string_view coordinates, const Stretch& stretch, const Expr& i) {
  const auto& [up, down] = stretch.scale;
  const Expr last = stretch.from - 1;
  if (coordinates == "asymmetric") return {i * down, up};
  if (coordinates == "tf_half_pixel_for_nn") return {(2 * i + 1) * down, 2 * up};
  if (coordinates == "half_pixel_symmetric") return {last * up + (2 * i + 1 - stretch.to) * down, 2 * up};
  if (coordinates == "align_corners") return {i * last, max(stretch.to - 1, 1)};
  if (coordinates == "tf_crop_and_resize") {
    op.require(stretch.from * stretch.to <= resolution * 16, "an axis is too long to be cropped");
    if (op.expect(eq(stretch.to, 1))) return {last * (stretch.start + stretch.end), 2 * resolution};
    const Expr steps = stretch.to - 1;
    return {last * (stretch.start * steps + i * (stretch.end - stretch.start)), steps * resolution};
  }
  if (coordinates == "pytorch_half_pixel" && op.expect(eq(stretch.to, 1))) return {0, 1};
  return {(2 * i + 1) * down - up, 2 * up};
}

Expr nearest_to(Operation& op, std::string_view rounding, const Fraction& source, const Fraction& scale) {
  const auto& [numerator, denominator] = source;
  if (rounding == "round_prefer_floor") return ceil_div(2 * numerator - denominator, 2 * denominator);
  if (rounding == "round_prefer_ceil") return floor_div(2 * numerator + denominator, 2 * denominator);
  const bool up =
      rounding == "ceil" || (rounding == "legacy" && op.expect(scale.numerator < scale.denominator));
  return up ? ceil_div(numerator, denominator) : floor_div(numerator, denominator);
}

Value interpolate(Operation& op, Value x, const Method& method, const Stretch& stretch) {
  const int axis = stretch.axis;
  const auto& [up, down] = stretch.scale;
  const bool spreads = method.antialias && op.expect(up < down);
  const std::int64_t support = method.mode == "cubic" ? 2 : 1;
  const Expr reach = spreads ? ceil_div(support * down, up) : support;

  // The weights vary only along the resized axis and a new axis of neighbours after it.
  const Shape shape = with_axis_replaced(x.shape(), axis, {stretch.to, 2 * reach});
  const Shape table = with_axis_replaced(Shape(x.rank(), 1), axis, {stretch.to, 2 * reach});
  std::vector<Expr> index = indices_of(shape);
  const auto [numerator, denominator] = source_of(op, method.coordinates, stretch, index[axis]);
  const Expr neighbour = floor_div(numerator, denominator) + index[axis + 1] + 1 - reach;
  Value distance =
      cast(op.builder().formula(neighbour * denominator - numerator, table), x.dtype()) / denominator;
  if (spreads) distance = distance * up / down;
  Value weights =
      method.mode == "cubic" ? cubic_weight(distance, method.cubic_slope) : linear_weight(distance);
  if (method.exclude_outside)
    weights = where(mask(op.builder(), neighbour >= 0 && neighbour < stretch.from, table), weights, 0);
  if (spreads || method.exclude_outside) weights = weights / sum(weights, {axis + 1});

  index.erase(index.begin() + axis + 1);
  index[axis] = clamp(neighbour, 0, stretch.from - 1);
  const Value neighbours = view(x, shape, index);
  if (spreads) return reduce(Op::Add, neighbours * weights, {axis + 1});
  const auto term = [&](int tap) { return take(neighbours, axis + 1, tap) * take(weights, axis + 1, tap); };
  return support == 1 ? term(0) + term(1) : term(0) + term(1) + term(2) + term(3);
}

Value resize(Operation& op, Value input, const std::vector<Stretch>& stretches) {
  const Method method = method_of(op);
  Value x = method.mode == "nearest" ? input : as_floats(input);
  Expr inside = 1;
  for (const Stretch& stretch : stretches) {
    const bool whole = stretch.start == 0 && stretch.end == resolution;
    if (whole && stretch.scale.numerator == stretch.scale.denominator) continue;
    op.require((stretch.from > 0 || eq(stretch.to, 0)) && max(stretch.from, stretch.to) <= resolution,
               "cannot resize an axis of size {} to {}", stretch.from, stretch.to);
    const Shape shape = with_axis_replaced(x.shape(), stretch.axis, {stretch.to});
    std::vector<Expr> index = indices_of(shape);
    const Fraction source = source_of(op, method.coordinates, stretch, index[stretch.axis]);
    if (method.crops())
      inside = inside && source.numerator >= 0 && source.numerator <= (stretch.from - 1) * source.denominator;
    index[stretch.axis] = clamp(nearest_to(op, method.rounding, source, stretch.scale), 0, stretch.from - 1);
    x = method.mode == "nearest" ? view(x, shape, index) : interpolate(op, x, method, stretch);
  }
  x = view(x, x.shape(), indices_of(x.shape()), inside, method.extrapolation);
  return cast(is_float(x.dtype()) && !is_float(input.dtype()) ? round(x) : x, input.dtype());
}

std::vector<Stretch> by_scales(Operation& op, Value x, const Axes& axes, const std::vector<double>& scales) {
  op.require(scales.size() == axes.size(), "expected {} scales, not {}", axes.size(), scales.size());
  // The new sizes are rounded as float32 products are.
  const Values sizes = map_to_vector(count_to(axes.size()), [&](int i) {
    op.require(scales[i] * resolution >= 1 && scales[i] <= resolution, "{} is not a possible scale",
               scales[i]);
    const Value size = op.builder().formula(x.size(axes[i]), {1});
    return scales[i] == 1 ? size : cast(cast(size, DType::F32) * scales[i], DType::I64);
  });
  const Shape to = sizes.empty() ? Shape() : op.sizes(ir::concat(sizes, 0));
  return map_to_vector(count_to(axes.size()), [&](int i) {
    const Expr& from = x.size(axes[i]);
    return Stretch{axes[i], from, scales[i] == 1 ? from : to[i], fraction_of(scales[i])};
  });
}

std::vector<Stretch> by_sizes(Operation& op, Value x, const Axes& axes, const Shape& sizes,
                              std::string_view policy) {
  op.require(sizes.size() == axes.size(), "expected {} sizes, not {}", axes.size(), sizes);
  std::vector<Stretch> stretches = map_to_vector(count_to(axes.size()), [&](int i) {
    const Expr from = op.assumptions().resolve(x.size(axes[i]));
    // Batch and channel sizes are usually repeated, and then need no arithmetic.
    const bool kept = axes[i] < 2 && op.expect(eq(from, sizes[i]));
    return Stretch{axes[i], from, sizes[i], kept ? Fraction() : reduced(sizes[i], from)};
  });
  if (policy == "stretch" || stretches.empty()) return stretches;
  const auto is_smaller = [&](const Stretch& a, const Stretch& b) {
    return op.expect(a.scale.numerator * b.scale.denominator < b.scale.numerator * a.scale.denominator);
  };
  const Fraction scale = policy == "not_larger" ? std::ranges::min(stretches, is_smaller).scale
                                                : std::ranges::max(stretches, is_smaller).scale;
  for (Stretch& stretch : stretches) {
    stretch.scale = scale;
    stretch.to = floor_div(2 * stretch.from * scale.numerator + scale.denominator, 2 * scale.denominator);
  }
  return stretches;
}

void crop(Operation& op, std::vector<Stretch>& stretches, const std::vector<double>& region) {
  op.require(region.size() == 2 * stretches.size(), "expected {} numbers in roi, not {}",
             2 * stretches.size(), region.size());
  for (const double edge : region)
    op.require(std::abs(edge) <= 256, "{} is not a possible edge in roi", edge);
  for (const int i : count_to(stretches.size())) {
    stretches[i].start = std::llround(region[i] * resolution);
    stretches[i].end = std::llround(region[stretches.size() + i] * resolution);
  }
}

/// Also Resize in its first opset.
Value lower_upsample(Operation& op) {
  const Value x = op.input(0);
  const auto stated = op.opset() < 9 ? op.attribute<std::vector<float>>("scales") : std::vector<float>();
  const auto scales =
      op.opset() < 9 ? std::vector<double>(stated.begin(), stated.end()) : op.floats(op.input(1));
  return resize(op, x, by_scales(op, x, count_to(x.rank()), scales));
}

Value lower_resize(Operation& op) {
  if (op.opset() < 11) return lower_upsample(op);
  const auto unless_empty = [&](Value list) {
    return list && op.expect(product(list.shape()) > 0) ? list : Value();
  };
  const Value x = op.input(0);
  const Value region = unless_empty(op.optional_input(1));
  const Value scales = unless_empty(op.optional_input(2));
  const Value sizes = unless_empty(op.optional_input(3));
  op.require(!scales != !sizes, "expected either scales or sizes");
  const auto stated_axes = op.list("axes");
  const Axes axes = stated_axes ? checked_axes(op, *stated_axes, x.rank()) : count_to(x.rank());
  const auto policy = op.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  auto stretches =
      scales ? by_scales(op, x, axes, op.floats(scales)) : by_sizes(op, x, axes, op.sizes(sizes), policy);
  if (method_of(op).crops() && region) crop(op, stretches, op.floats(region));
  return resize(op, x, stretches);
}

constexpr auto operators = std::to_array<Operator>({
    {"Resize", 10, lower_resize},
    {"Upsample", 7, lower_upsample},
});

}  // namespace

Family resize_operators() { return operators; }

}  // namespace rabbet::ops
