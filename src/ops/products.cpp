// Matrix products and determinants.

#include "ops/products.hpp"

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"
#include "ops/indexing.hpp"
#include "ops/reductions.hpp"

namespace rabbet::ops {

Value matmul(Value a, Value b) {
  Assumptions& assumptions = a.assumptions();
  require_same_dtype(a, b);
  assumptions.require(a.dtype() != DType::Bool, "expected numbers, not bool");
  assumptions.require(a.rank() > 0 && b.rank() > 0 ? eq(a.size(-1), b.size(b.rank() > 1 ? -2 : 0)) : 0,
                      "cannot multiply {} by {}", a.shape(), b.shape());
  const auto batch_of = [](Value factor) {
    return part_of(factor.shape(), 0, std::max(factor.rank() - 2, 0));
  };
  const Shape batch = ir::broadcast_shapes(assumptions, batch_of(a), batch_of(b));
  Shape shape = batch;
  if (a.rank() > 1) shape.push_back(a.size(-2));
  if (b.rank() > 1) shape.push_back(b.size(-1));
  const Expr depth = assumptions.resolve(a.size(-1));

  const std::vector<Expr> at = indices_of(joined(shape, {depth}));
  std::vector<Expr> left = ir::broadcast_index(assumptions, batch_of(a), batch, at);
  std::vector<Expr> right = ir::broadcast_index(assumptions, batch_of(b), batch, at);
  if (a.rank() > 1) left.push_back(at[batch.size()]);
  left.push_back(at.back());
  right.push_back(at.back());
  if (b.rank() > 1) right.push_back(at[shape.size() - 1]);
  return ir::contract({a, left}, {b, right}, shape, {depth}, arithmetic_dtype(a.dtype()));
}

Value transposed(Value matrices) {
  if (matrices.rank() < 2) return matrices;
  Axes order = count_to(matrices.rank());
  std::swap(order.back(), order[order.size() - 2]);
  return transpose(matrices, order);
}

namespace {

Value lower_mat_mul(Operation& op) { return cast(matmul(op.input(0), op.input(1)), op.input(0).dtype()); }

Value lower_gemm(Operation& op) {
  const Value a = op.opset() < 29 ? with_rank(op.input(0), 2, "A") : op.input(0);
  const Value b = with_rank(op.input(1), 2, "B");
  const Value c = op.optional_input(2);
  const double alpha = op.real("alpha", 1);
  const double beta = op.real("beta", 1);
  Value result = matmul(op.flag("transA") ? transposed(a) : a, op.flag("transB") ? transposed(b) : b);
  if (alpha != 1 || beta != 1) result = scaled(as_floats(result), alpha);
  if (c && beta != 0) result = plus_bias(result, scaled(cast(c, result.dtype()), beta));
  return cast(result, a.dtype());
}

Value lower_fused_mat_mul(Operation& op) {
  const auto factor = [&](int position, std::string_view batch_flag, std::string_view matrix_flag) {
    Value x = op.float_input(position);
    if (op.flag(batch_flag)) {
      Axes order = count_to(with_rank_at_least(x, 3, "a factor").rank());
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
      x = transpose(x, order);
    }
    return op.flag(matrix_flag) ? transposed(x) : x;
  };
  const Value a = factor(0, "transBatchA", "transA");
  return cast(scaled(matmul(a, factor(1, "transBatchB", "transB")), op.real("alpha", 1)), a.dtype());
}

/// Each token has its own matrices, so this is a sum over gathered weights and not a contraction.
Value lower_grouped_mat_mul(Operation& op) {
  const Value x = with_rank(op.input(0), 2, "the input");
  const Value given = with_rank(op.input(1), 3, "the weights");
  const Value weights = op.flag("transB") ? transposed(given) : given;
  const Value groups = with_rank(op.input(2), 2, "group_indices");
  op.require(eq(weights.size(1), x.size(1)) && eq(groups.size(0), x.size(0)),
             "an input of shape {} does not fit weights of shape {} and indices of shape {}", x.shape(),
             given.shape(), groups.shape());
  Value y = reduce(Op::Add, widened(unsqueeze(x, Axes{1, 3})) * widened(look_up(weights, 0, groups)), {2});
  if (const Value bias = op.optional_input(3))
    y = y + widened(look_up(with_shape(bias, {weights.size(0), weights.size(2)}, "the bias"), 0, groups));
  return cast(y, x.dtype());
}

/// One step of Gaussian elimination with partial pivoting, on matrices and their determinants so far.
Values eliminate_column(const Expr& column, std::span<const Value> states) {
  const Value before = states[0];
  Values positions = own_positions(before.builder(), before.shape());
  const Value row = iota(before.builder(), {before.size(1), 1}, 0);
  const Value candidates = where(row >= column, abs(slice(before, 2, column, 1)), -1);
  const Value best = position_of_extreme(Op::Max, candidates, 1);
  positions[1] = where(equal(row, column), best, where(equal(row, best), column, row));
  const Value swapped = gather(before, positions, before.shape());
  const Value pivot_row = slice(swapped, 1, column, 1);
  const Value pivot = slice(pivot_row, 2, column, 1);
  const Value multiples = where(equal(pivot, 0), 0, slice(swapped, 2, column, 1) / pivot);
  return {swapped - multiples * pivot_row, states[1] * where(equal(best, column), pivot, -pivot)};
}

Value lower_det(Operation& op) {
  const Value x = with_rank_at_least(op.float_input(0), 2, "X");
  const Shape batch = part_of(x.shape(), 0, x.rank() - 2);
  const Expr& size = x.size(-1);
  const Value squares = widened(with_shape(x, joined(batch, {size, size}), "X"));
  const Values initial{reshape(squares, {product(batch), size, size}),
                       op.builder().literal(1, squares.dtype(), {product(batch), 1, 1})};
  return cast(reshape(take(ir::recur(size, initial, eliminate_column)[1], 0, size), batch), x.dtype());
}

constexpr auto operators = std::to_array<Operator>({
    {"Det", 11, lower_det},
    {"Gemm", 7, lower_gemm},
    {"GroupedMatMul", 29, lower_grouped_mat_mul},
    {"MatMul", 1, lower_mat_mul},
    {"FusedMatMul", 1, lower_fused_mat_mul, microsoft},
});

}  // namespace

Family product_operators() { return operators; }

}  // namespace rabbet::ops
