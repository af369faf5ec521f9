#include "ir/compute.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ir {
namespace {

std::vector<Value> with_positions(std::vector<Value> operands, std::span<const Value> positions,
                                  const Shape& shape) {
  for (const Value position : positions) operands.push_back(broadcast_to(position, shape));
  return operands;
}

/// The finaliser of SplitMix64: every bit of the result depends on every bit of the input.
Value scramble(Value bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

Value reduce(Op op, Value source, std::vector<int> axes, bool keep_axes) {
  std::ranges::sort(axes);
  Shape shape;
  for (const int axis : count_to(source.rank())) {
    if (!contains(axes, axis)) shape.push_back(source.size(axis));
  }
  const Value wide = cast(source, arithmetic_dtype(source.dtype()));
  const Value result =
      cast(source.builder().add(Reduce{op, axes}, {wide}, wide.dtype(), shape), source.dtype());
  return keep_axes ? unsqueeze(result, axes) : result;
}

Value scan(Op op, Value source, int axis) {
  const Value wide = cast(source, arithmetic_dtype(source.dtype()));
  return cast(source.builder().add(Scan{op, axis}, {wide}, wide.dtype(), source.shape()), source.dtype());
}

Value contract(const Factor& left, const Factor& right, Shape shape, Shape extents, DType dtype) {
  const Contract primitive{std::move(extents), left.index, right.index};
  return left.tensor.builder().add(primitive, {left.tensor, right.tensor}, dtype, std::move(shape));
}

Value checked_positions(Value indices, const Expr& size) {
  if (!is_integer(indices.dtype()))
    invalid_input("expected integer indices, not {}", name_of(indices.dtype()));
  indices.assumptions().require(size > 0 || eq(product(indices.shape()), 0),
                                "cannot index an axis of size 0");
  const Value wide = cast(indices, DType::I64);
  const Value safe = checked((wide >= -size) & (wide < size), wide, 0,
                             "the index {0} is out of range for an axis of size {1}", size);
  return where(safe < 0, safe + size, safe);
}

Value gather(Value data, std::span<const Value> positions, const Shape& shape) {
  return data.builder().add(Gather{}, with_positions({data}, positions, shape), data.dtype(), shape);
}

Value scatter(Value data, std::span<const Value> positions, Value updates, std::optional<Op> combine) {
  if (updates.dtype() != data.dtype()) {
    invalid_input("expected {} updates, not {}", name_of(data.dtype()), name_of(updates.dtype()));
  }
  return data.builder().add(Scatter{combine}, with_positions({data, updates}, positions, updates.shape()),
                            data.dtype(), data.shape());
}

std::vector<Value> recur(const Expr& steps, std::span<const Value> initial, const LoopBody& body) {
  Builder& builder = initial.front().builder();
  const int loop = builder.node_count();
  const std::vector<int> positions = count_to(initial.size());
  const std::vector<Value> states = map_to_vector(positions, [&](int i) {
    return builder.add(State{loop, i, steps}, {initial[i]}, initial[i].dtype(), initial[i].shape());
  });
  const std::vector<Value> next = body(Expr::index(step_index + loop, steps), states);
  return map_to_vector(positions, [&](int i) {
    Shape shape{steps + 1};
    append(shape, states[i].shape());
    return builder.add(History{}, {states[i], broadcast_to(next[i], states[i].shape())}, states[i].dtype(),
                       shape);
  });
}

std::vector<Value> call(Builder& builder, const Call& call, std::span<const Value> inputs) {
  const Value whole = builder.add(call, inputs, DType::Bool, {});
  return map_to_vector(count_to(call.outputs.size()), [&](int i) {
    return builder.add(Result{i}, {whole}, *call.outputs[i].dtype, call.outputs[i].shape);
  });
}

Value random_bits(Builder& builder, const Shape& shape, std::int64_t stream) {
  const Value key = scramble(builder.add(Seed{stream}, {}, DType::U64, {}));
  const Value counter =
      cast(builder.formula(offset_of(indices_of(shape), dense_strides(shape)), shape), DType::U64);
  return scramble(key + counter * 0x9e3779b97f4a7c15);
}

}  // namespace rabbet::ir
