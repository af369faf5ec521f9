#include "ops/transposed_convolution.hpp"

#include <map>

#include "base/checked.hpp"
#include "ops/convolution.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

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

/// Neighbouring phases that read the same inputs, each with the tap after that of the one before.
struct Phases {
  std::int64_t count = 1;
  std::int64_t first_tap = 0;
  std::int64_t taps = 0;
  std::int64_t lag = 0;  ///< How many inputs back the first tap reads.
};

/// One spatial axis, on which the result is some steps of `stride` phases each.
struct Spacing {
  Spacing(Assumptions& assumptions, const Window& window)
      : stride(assumptions.pin(window.stride)),
        dilation(assumptions.pin(window.dilation)),
        skipped(floor_div(window.before, stride)),
        steps(ceil_div(window.before + window.count, stride) - skipped) {
    std::map<std::int64_t, Phases> reached;
    for (std::int64_t tap = 0, taps = assumptions.pin(window.taps); tap < taps; ++tap) {
      longest_lag = checked_mul(tap, dilation) / stride;
      ++reached.try_emplace(tap * dilation % stride, Phases{1, tap, 0, longest_lag}).first->second.taps;
    }
    std::int64_t next = 0;
    for (const auto& [phase, one] : reached) {
      if (phase > next) runs.push_back({.count = phase - next});
      next = phase + 1;
      if (dilation == 1 && !runs.empty() && runs.back().taps == one.taps) {
        ++runs.back().count;
      } else {
        runs.push_back(one);
      }
    }
    if (next < stride) runs.push_back({.count = stride - next});
  }

  Expr border_before() const { return max(longest_lag - skipped, 0); }

  std::int64_t stride;
  std::int64_t dilation;
  Expr skipped;  ///< The steps that are cropped whole.
  Expr steps;
  std::int64_t longest_lag = 0;
  std::vector<Phases> runs;
};

struct Transposed {
  /// Shaped [batch, channels, steps, phases, steps, phases, ...], for the chosen phases of the first axes.
  Value with_phases(std::vector<Phases> chosen) const {
    if (chosen.size() == axes.size()) return cast(with_bias(multiply(chosen), bias), bordered.dtype());
    const std::size_t axis = chosen.size();
    chosen.emplace_back();
    const Values parts = map_to_vector(axes[axis].runs, [&](const Phases& run) {
      chosen.back() = run;
      return with_phases(chosen);
    });
    return concat(parts, static_cast<int>(3 + 2 * axis));
  }

  Value multiply(const std::vector<Phases>& chosen) const {
    const Expr inputs = floor_div(weights.size(0), groups);
    Shape shape{bordered.size(0), groups, weights.size(1)};
    Shape extents{inputs};
    for (const int i : count_to(axes.size())) {
      append(shape, Shape{axes[i].steps, chosen[i].count});
      extents.emplace_back(chosen[i].taps);
    }
    const std::vector<Expr> at = indices_of(joined(shape, extents));
    const Expr channel = at[1] * inputs + at[shape.size()];
    ir::Factor image{bordered, {at[0], channel}};
    ir::Factor filter{weights, {channel, at[2]}};
    for (const int i : count_to(axes.size())) {
      const Spacing& axis = axes[i];
      const std::int64_t common = std::gcd(axis.stride, axis.dilation);
      const Expr tap =
          chosen[i].taps - 1 - at[shape.size() + 1 + i];  // Backwards, so that inputs go forwards.
      image.index.push_back(axis.border_before() + axis.skipped + at[3 + 2 * i] - chosen[i].lag -
                            tap * (axis.dilation / common));
      filter.index.push_back(chosen[i].first_tap + at[4 + 2 * i] + tap * (axis.stride / common));
    }
    return reshape(contract(image, filter, shape, extents, arithmetic_dtype(bordered.dtype())),
                   joined({shape[0], groups * shape[2]}, part_of(shape, 3)));
  }

  Value bordered;
  Value weights;
  Value bias;
  Expr groups;
  std::vector<Spacing> axes;
};

}  // namespace

Value lower_conv_transpose(Operation& op) {
  const Value x = op.float_input(0);
  const Value weights = op.input(1);
  const Shape kernel = kernel_of_weights(op, x, weights);
  const Windows windows = transposed_windows(op, part_of(x.shape(), 2), kernel);
  const Expr groups = op.positive("group", 1);
  op.require(eq(x.size(1), weights.size(0)) && eq(floor_mod(weights.size(0), groups), 0),
             "weights of shape {} in {} groups do not fit an input of shape {}", weights.shape(), groups,
             x.shape());

  const auto axes =
      map_to_vector(windows, [&](const Window& window) { return Spacing(x.assumptions(), window); });
  Shape merged{x.size(0), groups * weights.size(1)};
  Shape before{0, 0};
  Shape after{0, 0};
  for (const int i : count_to(axes.size())) {
    before.push_back(axes[i].border_before());
    after.push_back(max(axes[i].skipped + axes[i].steps - x.size(2 + i), 0));
    merged.push_back(axes[i].steps * axes[i].stride);
  }
  const Transposed transposed{with_border(x, before, after, 0), weights, op.optional_input(2), groups, axes};
  Value y = reshape(transposed.with_phases({}), merged);
  for (const int i : count_to(axes.size()))
    y = slice(y, 2 + i, floor_mod(windows[i].before, axes[i].stride), windows[i].count);
  return y;
}

}  // namespace rabbet::ops
