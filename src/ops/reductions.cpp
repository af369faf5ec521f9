#include "ops/reductions.hpp"

#include <cmath>

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {

Value sum(Value x, const Axes& axes) { return reduce(Op::Add, x, axes, /*keep_axes=*/true); }
Value greatest(Value x, const Axes& axes) { return reduce(Op::Max, x, axes, /*keep_axes=*/true); }

Value mean(Value x, const Axes& axes) {
  // The mean of nothing is 0, as in ONNX Runtime.
  return sum(x, axes) / max(product(map_to_vector(axes, [&](int axis) { return x.size(axis); })), 1);
}

Value norm(Value x, const Axes& axes, std::int64_t p) {
  const auto exponent = static_cast<double>(p);
  return power(sum(power(p % 2 == 0 ? x : abs(x), exponent), axes), 1 / exponent);
}

Value log_of_sum_of_powers(Value shifted, const Axes& axes) {
  // The largest power is 1. It stays out of the sum, where it would swallow the small ones.
  const Value is_largest = equal(shifted, 0);
  const Value ties = sum(cast(is_largest, shifted.dtype()), axes) - 1;
  return apply(Op::Log1p, sum(where(is_largest, 0, exp(shifted)), axes) + ties);
}

namespace {

Value before_views_and_casts(Value value) {
  while (value.node().is<ir::View>() || applies(value, Op::Cast)) value = value.operand(0);
  return value;
}

}  // namespace

Value accurate_log(Value x) {
  const Value total = before_views_and_casts(x);
  const auto* reduction = total.node().as<ir::Reduce>();
  if (reduction == nullptr || reduction->op != Op::Add) return log(x);
  const Value powers = before_views_and_casts(total.operand(0));
  if (!applies(powers, Op::Exp) || !applies(powers.operand(0), Op::Sub)) return log(x);

  // The builder shares equal nodes, so building the formula again shows whether x is it.
  const Axes& axes = reduction->axes;
  const Value source = powers.operand(0).operand(0);
  if (source.shape() != total.operand(0).shape()) return log(x);
  const auto as_operator = [&](auto reduce, Value value) {
    return cast(reduce(widened(value), axes), value.dtype());
  };
  const Value shifted = source - as_operator(greatest, source);
  if (as_operator(sum, exp(shifted)).id() != x.id()) return log(x);
  return cast(log_of_sum_of_powers(widened(shifted), axes), x.dtype());
}

Value attains(Value x, Value extreme) {
  return is_float(x.dtype()) ? equal(x, extreme) | is_nan(x) : equal(x, extreme);
}

Value position_of_extreme(Op op, Value x, int axis, bool last) {
  const Value found = attains(x, reduce(op, x, {axis}, /*keep_axes=*/true));
  const Value candidates = where(found, iota(x.builder(), x.shape(), axis), last ? 0 : x.size(axis));
  return reduce(last ? Op::Max : Op::Min, candidates, {axis}, /*keep_axes=*/true);
}

namespace {

Value least(Value x, const Axes& axes) { return reduce(Op::Min, x, axes, /*keep_axes=*/true); }
Value multiplied(Value x, const Axes& axes) { return reduce(Op::Mul, x, axes, /*keep_axes=*/true); }
Value sum_of_squares(Value x, const Axes& axes) { return sum(square(x), axes); }
Value l1_norm(Value x, const Axes& axes) { return sum(abs(x), axes); }
Value l2_norm(Value x, const Axes& axes) { return norm(as_floats(x), axes, 2); }
Value log_sum(Value x, const Axes& axes) { return log(sum(as_floats(x), axes)); }

Value log_sum_exp(Value x, const Axes& axes) {
  x = as_floats(x);
  const Value peak = greatest(x, axes);
  const Value shift = where(abs(peak) < HUGE_VAL, peak, 0);
  return log(sum(exp(x - shift), axes)) + shift;
}

Value without_axes(Value x, const Axes& axes) {
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (contains(axes, axis)) x = take(x, axis, 0);
  }
  return x;
}

/// `since` is the opset in which the axes became an input.
template <Value (*reduction)(Value, const Axes&), int since = 18>
Value lower_reduce(Operation& op) {
  const Value x = op.input(0);
  Axes axes = checked_axes(op, op.list("axes", since, 1).value_or(Shape()), x.rank());
  if (!op.flag("noop_with_empty_axes") && axes.empty()) axes = count_to(x.rank());
  const Value result = cast(reduction(widened(x), axes), x.dtype());
  return op.flag("keepdims", true) ? result : without_axes(result, axes);
}

template <Op extreme>
Value lower_arg_extreme(Operation& op) {
  const Value x = op.input(0);
  const int axis = checked_axis(op.integer("axis", 0), x.rank());
  op.require(x.size(axis) > 0, "axis {} of {} is empty", axis, x.shape());
  const Value position = position_of_extreme(extreme, x, axis, op.flag("select_last_index"));
  return op.flag("keepdims", true) ? position : take(position, axis, 0);
}

template <Op combine>
Value lower_cumulative(Operation& op) {
  Value x = op.input(0);
  op.require(x.dtype() != DType::Bool, "expected numbers, not bool");
  const int axis = checked_axis(op.assumptions().pin(op.scalar(op.input(1))), x.rank());
  const auto in_order = [&, reverse = op.flag("reverse")](Value value) {
    return reverse ? flipped(value, axis) : value;
  };
  x = in_order(x);
  if (op.flag("exclusive")) {
    std::vector<Expr> index = indices_of(x.shape());
    index[axis] += -1;
    x = view(x, x.shape(), index, index[axis] >= 0, identity_of(combine, x.dtype()));
  }
  return in_order(scan(combine, x, axis));
}

Value log_add_exp(Value a, Value b) {
  const Value peak = maximum(a, b);
  return where(abs(peak) < HUGE_VAL, peak + apply(Op::Log1p, exp(-abs(a - b))), peak);
}

Value lower_log_cum_sum_exp(Operation& op) {
  const Value x = widened(op.float_input(0));
  const int axis = checked_axis(op.integer("axis", 0), x.rank());
  const Value nothing = op.builder().literal(-HUGE_VAL, x.dtype(), with_axis_replaced(x.shape(), axis, {}));
  const Values history = ir::recur(x.size(axis), Values{nothing}, [&](const Expr& step, auto states) {
    return Values{log_add_exp(states[0], take(x, axis, step))};
  });
  const std::vector<Expr> at = indices_of(x.shape());
  return cast(view(history[0], x.shape(), joined({at[axis] + 1}, with_axis_replaced(at, axis, {}))),
              op.input(0).dtype());
}

constexpr auto operators = std::to_array<Operator>({
    {"ArgMax", 1, lower_arg_extreme<Op::Max>},
    {"ArgMin", 1, lower_arg_extreme<Op::Min>},
    {"CumProd", 26, lower_cumulative<Op::Mul>},
    {"CumSum", 11, lower_cumulative<Op::Add>},
    {"LogCumSumExp", 29, lower_log_cum_sum_exp},
    {"ReduceL1", 1, lower_reduce<l1_norm>},
    {"ReduceL2", 1, lower_reduce<l2_norm>},
    {"ReduceLogSum", 1, lower_reduce<log_sum>},
    {"ReduceLogSumExp", 1, lower_reduce<log_sum_exp>},
    {"ReduceMax", 1, lower_reduce<greatest>},
    {"ReduceMean", 1, lower_reduce<mean>},
    {"ReduceMin", 1, lower_reduce<least>},
    {"ReduceProd", 1, lower_reduce<multiplied>},
    {"ReduceSum", 1, lower_reduce<sum, 13>},
    {"ReduceSumSquare", 1, lower_reduce<sum_of_squares>},
});

}  // namespace

Family reduction_operators() { return operators; }

}  // namespace rabbet::ops
