#pragma once

// Tensors that only rearrange others. They cost nothing: a kernel folds them into its indexing.
// Axes here are in range and not negative; checking the user's axes is the operators' job.

#include "ir/builder.hpp"

namespace rabbet::ir {

/// result[p] = source[index(p)], with `index` and `valid` in terms of indices_of(shape). Where `valid` holds
/// the index must be in range; elsewhere the result is `fill`.
Value view(Value source, Shape shape, std::vector<Expr> index, const Expr& valid = 1, Number fill = 0);

/// Requires that the number of elements stays the same.
Value reshape(Value source, Shape shape);
/// Axis i of the result is axis order[i] of the source.
Value transpose(Value source, std::span<const int> order);
/// `count` elements along the axis, from `start` in steps of `step`, all of which must be in range.
Value slice(Value source, int axis, const Expr& start, const Expr& count, const Expr& step = 1);
/// The source at one position of the axis, without that axis.
Value take(Value source, int axis, const Expr& position);
/// With a new axis of size 1 at each of these axes of the result.
Value unsqueeze(Value source, std::span<const int> axes);

/// NumPy's rule for two shapes, which is required to hold.
Shape broadcast_shapes(Assumptions& assumptions, const Shape& a, const Shape& b);
/// Requires that each size of the source is 1 or the one in `shape`.
Value broadcast_to(Value source, const Shape& shape);
/// The part of `position` that a tensor of `shape` sees when it is broadcast to `full`.
std::vector<Expr> broadcast_index(Assumptions& assumptions, const Shape& shape, const Shape& full,
                                  std::span<const Expr> position);

/// Requires that the dtypes, and the shapes off the axis, agree.
Value concat(std::span<const Value> parts, int axis);

/// With a new last axis that picks a part. See Stack.
Value stack(std::span<const Value> parts);

/// The same elements, in a buffer of their own. So the loops that compute them, and those that read them, can
/// each run along the axis that suits them.
Value stored(Value source);

/// With a border of `fill` that exists in memory, so that the windows of a convolution or a pooling need no
/// test. The source is computed in its place. `before` and `after` have an amount, not negative, for each
/// axis.
Value with_border(Value source, std::span<const Expr> before, std::span<const Expr> after, Number fill);

}  // namespace rabbet::ir
