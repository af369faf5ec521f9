#pragma once

// The primitives in which an element depends on many others, or on a position that is data.

#include <functional>

#include "ir/builder.hpp"

namespace rabbet::ir {

/// Combines with Add, Mul, Min or Max over the axes, which go, or stay with size 1.
Value reduce(Op op, Value source, std::vector<int> axes, bool keep_axes = false);
Value scan(Op op, Value source, int axis);

/// A tensor, and where a contraction reads it.
struct Factor {
  Value tensor;
  std::vector<Expr> index;
};

/// The sum over `extents` of left * right. The factors' indices are in terms of indices_of(shape + extents),
/// and must be in range. Factors are converted to `dtype`, in which the sum is made.
Value contract(const Factor& left, const Factor& right, Shape shape, Shape extents, DType dtype);

/// The user's integer indices into an axis, as int64 positions. A negative one counts from the end, and one
/// out of range fails the call.
Value checked_positions(Value indices, const Expr& size);

/// result[p] = data[positions[0][p], positions[1][p], ...]. The positions, one int64 tensor for each axis of
/// the data, are broadcast to `shape` and must be in range. For an axis that is only passed through, use a
/// formula.
Value gather(Value data, std::span<const Value> positions, const Shape& shape);

/// The data with updates[p] put at, or combined into, the element that `positions` give for p, as in gather.
Value scatter(Value data, std::span<const Value> positions, Value updates,
              std::optional<Op> combine = std::nullopt);

/// Gives the states after a step from those before it. `step` may be used in views and formulas.
using LoopBody = std::function<std::vector<Value>(const Expr& step, std::span<const Value> states)>;

/// A sequential loop within one slice. Returns each state's history: the initial value and the one after each
/// step, along a new first axis. What the body computes without the step or the states is computed once.
std::vector<Value> recur(const Expr& steps, std::span<const Value> initial, const LoopBody& body);

/// The outputs of a package operator. `inputs` has a tensor for each of the call's that is there.
std::vector<Value> call(Builder& builder, const Call& call, std::span<const Value> inputs);

/// Independent random uint64 bits, which are new in each call. Equal streams give equal bits.
Value random_bits(Builder& builder, const Shape& shape, std::int64_t stream);

}  // namespace rabbet::ir
