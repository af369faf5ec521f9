// Operators that make a tensor from sizes. Their results are formulas, so that later sizes see through them.

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

Value lower_shape(Operation& op) {
  const Value x = op.input(0);
  const auto bound = [&](std::int64_t axis) {
    return static_cast<int>(std::clamp<std::int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank()));
  };
  const int start = bound(op.integer("start", 0));
  const int count = std::max(bound(op.integer("end", x.rank())) - start, 0);
  Expr size;
  for (const int i : count_to(count)) size = select(Expr::index(0, count) >= i, x.size(start + i), size);
  return op.builder().formula(size, {count});
}

Value lower_size(Operation& op) { return op.builder().formula(product(op.input(0).shape())); }

Value lower_constant_of_shape(Operation& op) {
  require_few_axes(op.input(0));
  const Shape shape = op.sizes(op.input(0));
  const auto value = op.find<Tensor>("value");
  return broadcast_to(value ? as_scalar(op.builder().constant(*value)) : op.builder().literal(0, DType::F32),
                      shape);
}

Value integer_range(Operation& op, Value start, Value limit, Value delta) {
  const Expr first = op.scalar(start);
  const Expr distance = op.scalar(limit) - first;
  const Expr step = op.scalar(delta);
  op.require(ne(step, 0), "the delta is 0");
  const Expr steps = op.expect(step > 0) ? ceil_div(distance, step) : ceil_div(-distance, -step);
  const Expr count = usually_at_least(op, steps, 0);
  return op.builder().formula(first + Expr::index(0, count) * step, {count});
}

Value float_range(Operation& op, Value start, Value limit, Value delta) {
  const Value steps = ceil((cast(limit, DType::F64) - cast(start, DType::F64)) / cast(delta, DType::F64));
  const Expr count = usually_at_least(op, op.scalar(cast(steps, DType::I64)), 0);
  op.require(count <= max_size, "the delta is 0, or too small for the range");
  return start + cast(iota(op.builder(), {count}, 0), start.dtype()) * delta;
}

Value lower_range(Operation& op) {
  const Values inputs = map_to_vector(count_to(3), [&](int i) {
    require_same_dtype(op.input(0), op.input(i));
    return widened(as_scalar(op.input(i)));
  });
  op.ignore("stash_type");  // The 16-bit floats are always widened.
  const DType dtype = op.input(0).dtype();
  return cast((is_float(dtype) ? float_range : integer_range)(op, inputs[0], inputs[1], inputs[2]), dtype);
}

Value lower_eye_like(Operation& op) {
  const Value x = with_rank(op.input(0), 2, "the input");
  const std::vector<Expr> at = indices_of(x.shape());
  return cast(op.builder().formula(eq(at[1] - at[0], op.integer("k", 0)), x.shape()),
              op.dtype("dtype").value_or(x.dtype()));
}

Value lower_one_hot(Operation& op) {
  const Value indices = cast(op.input(0), DType::I64);
  const Expr depth = op.sizes(cast(as_scalar(op.input(1)), DType::I64)).front();
  const Value values = with_shape(op.input(2), {2}, "values");
  const int axis = checked_axis(op.integer("axis", -1), indices.rank() + 1);
  Shape shape = indices.shape();
  shape.insert(shape.begin() + axis, depth);
  const Value hot = unsqueeze(where(indices < 0, indices + depth, indices), Axes{axis});
  return where(equal(broadcast_to(hot, shape), iota(op.builder(), shape, axis)), take(values, 0, 1),
               take(values, 0, 0));
}

constexpr auto operators = std::to_array<Operator>({
    {"ConstantOfShape", 9, lower_constant_of_shape},
    {"EyeLike", 9, lower_eye_like},
    {"OneHot", 9, lower_one_hot},
    {"Range", 11, lower_range},
    {"Shape", 1, lower_shape},
    {"Size", 1, lower_size},
});

}  // namespace

Family generator_operators() { return operators; }

}  // namespace rabbet::ops
