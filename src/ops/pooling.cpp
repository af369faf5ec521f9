#include "ops/arithmetic.hpp"
#include "ops/family.hpp"
#include "ops/reductions.hpp"
#include "ops/windows.hpp"

namespace rabbet::ops {
namespace {

Shape kernel_of(Operation& op, Value x) {
  op.attribute<Ints>("kernel_shape");
  return sizes_attribute(op, "kernel_shape", with_rank_at_least(x, 3, "X").rank() - 2, 1);
}

/// The windows of a pooling, as a tensor of shape [batch, channels, windows..., taps...].
class Pooling {
 public:
  Pooling(Operation& op, Value x) : x_(x) {
    const Shape kernel = kernel_of(op, x);
    windows_ = sliding_windows(op, part_of(x.shape(), 2), kernel, op.flag("ceil_mode"));
    result_shape_ = joined(part_of(x.shape(), 0, 2), map_to_vector(windows_, &Window::count));
    shape_ = joined(result_shape_, kernel);
    const std::vector<Expr> at = indices_of(shape_);
    index_ = joined({at[0], at[1]}, tap_positions(windows_, part_of(at, 2), part_of(at, x.rank())));
  }

  /// The taps of a tensor that is shaped like x.
  Value taps(Value source, ir::Number fill) const {
    return view(padded(source, windows_, fill), shape_, index_);
  }
  Axes tap_axes() const { return axes_from(x_.rank(), std::ssize(shape_)); }

  bool has_no_empty_window() const {
    return std::ranges::all_of(count_to(windows_.size()), [&](int i) {
      const Window& window = windows_[i];
      return x_.assumptions().expect(eq(window.dilation, 1) && window.before < window.taps &&
                                     window.after < window.taps && x_.size(2 + i) > 0);
    });
  }

  /// For each window, how many of its taps lie on x, or on x and its padding.
  Value tap_counts(bool with_padding) const {
    Expr total = 1;
    for (const int i : count_to(windows_.size())) {
      const Window& window = windows_[i];
      const Expr start = window.position(Expr::index(i, window.count), 0);
      const auto taps_below = [&](const Expr& limit) {
        return clamp(ceil_div(limit - start, window.dilation), 0, window.taps);
      };
      const Expr end = window.before + x_.size(2 + i);
      const Expr low = with_padding ? 0 : window.before;
      const Expr high = with_padding ? end + window.after : end;
      const bool never_past = window.overhang == 0 && (with_padding || window.after == 0);
      total *= (never_past ? window.taps : taps_below(high)) - (low == 0 ? 0 : taps_below(low));
    }
    return x_.builder().formula(total, part_of(result_shape_, 2));
  }

 private:
  Value x_;
  Windows windows_;
  Shape result_shape_;
  Shape shape_;
  std::vector<Expr> index_;
};

/// The offsets of the same elements if the spatial axes of `shape` were stored in reverse order.
Value to_column_major(Value offsets, const Shape& shape) {
  Value result = offsets.builder().literal(0, DType::I64);
  for (int axis = std::ssize(shape) - 1; axis >= 2; --axis) {
    result = result * shape[axis] + apply(Op::Rem, offsets, shape[axis]);
    offsets = offsets / shape[axis];
  }
  return offsets * product(part_of(shape, 2)) + result;
}

Values lower_max_pool(Operation& op) {
  const Value x = op.input(0);
  const Pooling pooling(op, x);
  const bool column_major = op.flag("storage_order");
  // A border of zeros may be one that a convolution beside it needs too.
  const bool takes_zeros = is_relu(x) && !op.wants_output(1) && pooling.has_no_empty_window();
  const Value taps = pooling.taps(x, takes_zeros ? 0 : ir::lowest(x.dtype()));
  const Value y = reduce(Op::Max, taps, pooling.tap_axes());
  if (!op.wants_output(1)) return {y};

  constexpr std::int64_t nowhere = Interval::infinity;
  const Value offsets =
      op.builder().formula(offset_of(indices_of(x.shape()), dense_strides(x.shape())), x.shape());
  const Value found = attains(taps, unsqueeze(y, pooling.tap_axes()));
  const Value first =
      reduce(Op::Min, where(found, pooling.taps(offsets, nowhere), nowhere), pooling.tap_axes());
  return {y, column_major ? to_column_major(first, x.shape()) : first};
}

Value lower_average_pool(Operation& op) {
  const Value x = op.float_input(0);
  const Pooling pooling(op, x);
  const Value total = reduce(Op::Add, pooling.taps(widened(x), 0), pooling.tap_axes());
  const Value counts = maximum(pooling.tap_counts(op.flag("count_include_pad")), 1);
  return cast(total / cast(counts, total.dtype()), x.dtype());
}

Value lower_lp_pool(Operation& op) {
  const Value x = op.float_input(0);
  const Pooling pooling(op, x);
  const Value y = norm(pooling.taps(widened(x), 0), pooling.tap_axes(), op.positive("p", 2));
  return cast(reshape(y, part_of(y.shape(), 0, x.rank())), x.dtype());
}

Value lower_max_unpool(Operation& op) {
  const Value x = op.input(0);
  Shape shape = part_of(with_rank_at_least(x, 3, "X").shape(), 0, 2);
  for (const Window& window : stated_windows(op, kernel_of(op, x))) {
    const Expr& count = x.shape()[shape.size()];
    shape.push_back((count - 1) * window.stride + window.span() - window.before - window.after);
  }
  if (const Value stated = op.optional_input(2))
    shape = op.sizes(with_shape(stated, {x.rank()}, "output_shape"));
  for (const Expr& size : shape) op.require(size >= 0, "the result would have the shape {}", shape);
  const Value offsets = checked_positions(with_shape(op.input(1), x.shape(), "I"), product(shape));
  return reshape(scatter(op.builder().literal(0, x.dtype(), {product(shape)}), Values{offsets}, x), shape);
}

template <Value (*reduction)(Value, const Axes&)>
Value lower_global_pool(Operation& op) {
  const Value x = with_rank_at_least(op.float_input(0), 2, "X");
  return cast(reduction(widened(x), axes_from(2, x.rank())), x.dtype());
}

Value lower_global_lp_pool(Operation& op) {
  const Value x = with_rank_at_least(op.float_input(0), 2, "X");
  return cast(norm(widened(x), axes_from(2, x.rank()), op.positive("p", 2)), x.dtype());
}

constexpr auto operators = std::to_array<Operator>({
    {"AveragePool", 1, lower_average_pool},
    {"GlobalAveragePool", 1, lower_global_pool<mean>},
    {"GlobalLpPool", 2, lower_global_lp_pool},
    {"GlobalMaxPool", 1, lower_global_pool<greatest>},
    {"LpPool", 2, lower_lp_pool},
    {"MaxPool", 1, lower_max_pool},
    {"MaxUnpool", 9, lower_max_unpool},
});

}  // namespace

Family pooling_operators() { return operators; }

}  // namespace rabbet::ops
