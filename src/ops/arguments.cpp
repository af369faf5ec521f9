#include "ops/arguments.hpp"

#include <utility>

#include "ops/family.hpp"
#include "ops/limits.hpp"

namespace rabbet::ops {
namespace {

bool guard_if_it_holds(Operation& op, const Expr& condition) {
  return op.assumptions().hint(condition) != 0 && op.expect(condition);
}

}  // namespace

Axes checked_axes(Operation& op, std::span<const Expr> axes, int rank) {
  require_possible_rank(rank);
  Axes distinct;
  for (const Expr& axis : axes) intern(distinct, checked_axis(op.assumptions().pin(axis), rank));
  op.require(distinct.size() == axes.size(), "an axis is repeated in {}", axes);
  return distinct;
}

void require_few_axes(Value list, int more) {
  require_possible_rank(more + (list ? list.assumptions().hint(product(list.shape())) : 0));
}

Axes axes_from(int first, int rank) {
  return map_to_vector(count_to(rank - first), [&](int i) { return first + i; });
}

Shape sizes_attribute(Operation& op, std::string_view name, std::size_t count, std::int64_t least) {
  Shape sizes = op.list(name).value_or(Shape());
  if (sizes.empty()) sizes.assign(count, least);
  const auto is_possible = [&](const Expr& size) { return Interval{least, max_size}.contains(size.range()); };
  if (sizes.size() != count || !std::ranges::all_of(sizes, is_possible)) {
    invalid_model("expected {} numbers of at least {} in '{}', not {}", count, least, name,
                  op.assumptions().describe(sizes));
  }
  return sizes;
}

Value with_rank(Value value, int rank, std::string_view name) {
  value.assumptions().require(value.rank() == rank, "expected {} of rank {}, not of shape {}", name, rank,
                              value.shape());
  return value;
}

Value with_rank_at_least(Value value, int rank, std::string_view name) {
  value.assumptions().require(value.rank() >= rank, "expected {} of rank {} or more, not of shape {}", name,
                              rank, value.shape());
  return value;
}

Value with_shape(Value value, const Shape& shape, std::string_view name) {
  Expr agree = value.shape().size() == shape.size();
  for (int axis = 0; agree != 0 && axis < value.rank(); ++axis)
    agree = agree && eq(value.size(axis), shape[axis]);
  value.assumptions().require(agree, "expected {} of shape {}, not {}", name, shape, value.shape());
  return view(value, shape, indices_of(shape));
}

void require_same_dtype(Value a, Value b) {
  if (a.dtype() != b.dtype())
    invalid_input("expected inputs of one dtype, not {} and {}", name_of(a.dtype()), name_of(b.dtype()));
}

Value checked_lengths(Value lengths, const Expr& limit) {
  if (!is_integer(lengths.dtype()))
    invalid_input("expected integer lengths, not {}", name_of(lengths.dtype()));
  const Value wide = cast(lengths, DType::I64);
  return checked((wide >= 0) & (wide <= limit), wide, 0, "the length {0} is not between 0 and {1}", limit);
}

Shape starts_of_parts(Operation& op, const Shape& lengths, const Expr& size) {
  Shape starts;
  Expr end;
  Expr fits = 1;
  for (const Expr& length : lengths) {
    fits = fits && length >= 0;
    starts.push_back(std::exchange(end, end + length));
  }
  op.require(fits && eq(end, size), "cannot split an axis of size {} into parts of sizes {}", size, lengths);
  return starts;
}

Value as_scalar(Value value) {
  value.assumptions().require(eq(product(value.shape()), 1), "expected one number, not a tensor of shape {}",
                              value.shape());
  return view(value, {}, Shape(value.rank(), 0));
}

Value along_axis(Value vector, Value like, int axis, std::string_view name) {
  return view(with_shape(vector, {like.size(axis)}, name), like.shape(),
              {Expr::index(axis, like.size(axis))});
}

Value widened(Value value) { return value ? cast(value, arithmetic_dtype(value.dtype())) : value; }

Value as_floats(Value value) { return is_float(value.dtype()) ? widened(value) : cast(value, DType::F64); }

Value plus_bias(Value y, Value bias) { return bias ? y + broadcast_to(cast(bias, y.dtype()), y.shape()) : y; }

Value flipped(Value value, int axis) {
  return slice(value, axis, value.size(axis) - 1, value.size(axis), -1);
}

Value flattened(Value value) { return reshape(value, {product(value.shape())}); }

Value split_axis(Value value, int axis, const Expr& count) {
  const Expr& size = value.size(axis);
  const Expr rest = floor_div(size, count);
  value.assumptions().require(eq(rest * count, size), "axis {} of {} does not divide into {} parts", axis,
                              value.shape(), count);
  const Shape shape = with_axis_replaced(value.shape(), axis, {count, rest});
  std::vector<Expr> index = indices_of(shape);
  index[axis + 1] += index[axis] * rest;
  index.erase(index.begin() + axis);
  return view(value, shape, index);
}

Value merge_axes(Value value, int first, int last) {
  Shape shape = value.shape();
  shape[first] = product(part_of(shape, first, last + 1));
  shape.erase(shape.begin() + first + 1, shape.begin() + last + 1);
  return reshape(value, shape);
}

Shape part_of(std::span<const Expr> list, int first, int last) {
  return {list.begin() + first, list.begin() + last};
}

Shape joined(Shape first, const Shape& second) {
  append(first, second);
  return first;
}

Shape with_axis_replaced(const Shape& list, int axis, const Shape& replacement) {
  return joined(joined(part_of(list, 0, axis), replacement), part_of(list, axis + 1));
}

Value iota(ir::Builder& builder, const Shape& shape, int axis) {
  return builder.formula(Expr::index(axis, shape[axis]), shape);
}

Expr usually_at_least(Operation& op, const Expr& value, const Expr& low) {
  return guard_if_it_holds(op, value >= low) ? value : max(value, low);
}

Expr usually_at_most(Operation& op, const Expr& value, const Expr& high) {
  return guard_if_it_holds(op, value <= high) ? value : min(value, high);
}

}  // namespace rabbet::ops
