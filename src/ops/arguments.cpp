#include "ops/arguments.hpp"

#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

bool guard_if_it_holds(Operation& op, const Expr& condition) {
  return op.assumptions().hint(condition) != 0 && op.expect(condition);
}

}  // namespace

int checked_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) invalid_input("the axis {} is out of range for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes checked_axes(Operation& op, std::span<const Expr> axes, int rank) {
  Axes distinct;
  for (const Expr& axis : axes) intern(distinct, checked_axis(op.assumptions().pin(axis), rank));
  op.require(distinct.size() == axes.size(), "an axis is repeated in {}", axes);
  return distinct;
}

Axes axes_from(int first, int rank) {
  return map_to_vector(count_to(rank - first), [&](int i) { return first + i; });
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

Value flipped(Value value, int axis) {
  return slice(value, axis, value.size(axis) - 1, value.size(axis), -1);
}

Shape part_of(std::span<const Expr> list, int first, int last) {
  return {list.begin() + first, list.begin() + last};
}

Shape joined(Shape first, const Shape& second) {
  append(first, second);
  return first;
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
