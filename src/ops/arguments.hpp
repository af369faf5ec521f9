#pragma once

// Checking what the user gave an operator, and bringing it into the form that the primitives take.

#include "base/checked.hpp"
#include "ops/operation.hpp"

namespace rabbet::ops {

using Axes = std::vector<int>;

/// As checked_axis, for a list in which none may repeat. Each is pinned.
Axes checked_axes(Operation& op, std::span<const Expr> axes, int rank);
/// Fails if a result would have too many axes: one for each element of the list, if that is there, and
/// `more`.
void require_few_axes(Value list, int more = 0);
/// first, first + 1, ..., rank - 1.
Axes axes_from(int first, int rank);

/// A list attribute with `count` elements, none below `least`, which is also what each is by default.
Shape sizes_attribute(Operation& op, std::string_view name, std::size_t count, std::int64_t least);

/// The value, once its rank is known to be right. `name` is what the operator's documentation calls it.
Value with_rank(Value value, int rank, std::string_view name);
Value with_rank_at_least(Value value, int rank, std::string_view name);
/// The value, once its shape is known to be this one.
Value with_shape(Value value, const Shape& shape, std::string_view name);
void require_same_dtype(Value a, Value b);

/// The user's lengths as int64. One that is negative or above the limit fails the call.
Value checked_lengths(Value lengths, const Expr& limit);

/// Where each part of an axis starts. The user's lengths must make up its size.
Shape starts_of_parts(Operation& op, const Shape& lengths, const Expr& size);
/// A tensor of one element, without its axes.
Value as_scalar(Value value);
/// A vector with one element for each position on an axis of `like`, broadcast to the shape of `like`.
Value along_axis(Value vector, Value like, int axis, std::string_view name);

/// In the dtype that arithmetic on it is done in. A left-out value stays left out.
Value widened(Value value);
/// Floats widened, and anything else as float64.
Value as_floats(Value value);
/// y plus the bias, if there is one, which takes the dtype of y and must broadcast to it.
Value plus_bias(Value y, Value bias);

/// As a vector.
Value flattened(Value value);
/// In reverse order along the axis.
Value flipped(Value value, int axis);

/// The axis as two, of which the first has `count` elements. That must divide its size.
Value split_axis(Value value, int axis, const Expr& count);
/// The axes from `first` to `last`, both included, as one.
Value merge_axes(Value value, int first, int last);

/// The sizes, or positions, from `first` to before `last`.
Shape part_of(std::span<const Expr> list, int first, int last);
inline Shape part_of(std::span<const Expr> list, int first) { return part_of(list, first, std::ssize(list)); }
Shape joined(Shape first, const Shape& second);

Shape with_axis_replaced(const Shape& list, int axis, const Shape& replacement);

/// An int64 tensor of this shape, in which each element is its own position along the axis.
Value iota(ir::Builder& builder, const Shape& shape, int axis);

/// max(value, low) and min(value, high), for a limit that is seldom passed. While it is not, a guard says so
/// and the result stays simple. The call that does pass it compiles code for both sides.
Expr usually_at_least(Operation& op, const Expr& value, const Expr& low);
Expr usually_at_most(Operation& op, const Expr& value, const Expr& high);

}  // namespace rabbet::ops
