#include "ops/windows.hpp"

#include "ops/family.hpp"

namespace rabbet::ops {

Windows stated_windows(Operation& op, const Shape& kernel) {
  const std::size_t rank = kernel.size();
  const Shape strides = sizes_attribute(op, "strides", rank, 1);
  const Shape dilations = sizes_attribute(op, "dilations", rank, 1);
  const Shape pads = sizes_attribute(op, "pads", 2 * rank, 0);
  return map_to_vector(count_to(rank), [&](int i) {
    op.require(kernel[i] > 0, "the kernel {} is empty", kernel);
    return Window{kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]};
  });
}

void share_padding(Window& window, const Expr& total, bool upper) {
  window.before = upper ? floor_div(total, 2) : ceil_div(total, 2);
  window.after = total - window.before;
}

std::string_view auto_pad_of(Operation& op) {
  return op.choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Windows sliding_windows(Operation& op, const Shape& sizes, const Shape& kernel, bool round_up) {
  const std::string_view auto_pad = auto_pad_of(op);
  Windows windows = stated_windows(op, kernel);
  for (const int i : count_to(windows.size())) {
    Window& window = windows[i];
    if (auto_pad.starts_with("SAME")) {
      const Expr after_last_start = floor_mod(sizes[i] - 1, window.stride);
      share_padding(window, max(window.span() - 1 - after_last_start, 0), auto_pad == "SAME_UPPER");
      window.count = ceil_div(sizes[i], window.stride);
      continue;
    }
    if (auto_pad == "VALID") window.before = window.after = 0;
    if (round_up) window.overhang = window.stride - 1;
    const Expr room = window.before + sizes[i] + window.after + window.overhang - window.span();
    op.require(room >= 0, "a window that spans {} does not fit an axis of size {} with padding {} and {}",
               window.span(), sizes[i], window.before, window.after);
    // Rounding up adds no window that starts past the tensor.
    const Expr last_start = round_up ? min(room, window.before + sizes[i] - 1) : room;
    window.count = floor_div(last_start, window.stride) + 1;
  }
  return windows;
}

namespace {

/// What Pad has made, as a border. Then the tensor inside is computed in its place, and not copied there.
Value pad_as_border(Value x) {
  const auto* seen = x.node().as<ir::View>();
  if (seen == nullptr || seen->valid == 1 || x.operand(0).rank() != x.rank()) return x;
  const Value source = x.operand(0);
  Shape before;
  Shape after;
  Expr inside = 1;
  for (const int axis : count_to(x.rank())) {
    const Expr& index = seen->index[axis];
    before.push_back(Expr::index(axis, x.size(axis)) - index);
    after.push_back(x.size(axis) - source.size(axis) - before.back());
    if (before.back().has_indices() || before.back().range().low < 0 || after.back().range().low < 0)
      return x;
    inside = inside && index >= 0 && index < source.size(axis);
  }
  return inside == seen->valid ? with_border(source, before, after, seen->fill) : x;
}

}  // namespace

Value padded(Value x, const Windows& windows, ir::Number fill) {
  const Shape after =
      map_to_vector(windows, [](const Window& window) { return window.after + window.overhang; });
  return with_border(pad_as_border(x), joined({0, 0}, map_to_vector(windows, &Window::before)),
                     joined({0, 0}, after), fill);
}

std::vector<Expr> tap_positions(const Windows& windows, std::span<const Expr> which,
                                std::span<const Expr> taps) {
  return map_to_vector(count_to(windows.size()),
                       [&](int i) { return windows[i].position(which[i], taps[i]); });
}

}  // namespace rabbet::ops
