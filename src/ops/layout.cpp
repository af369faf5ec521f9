// Operators that rearrange all of a tensor's elements.

#include <utility>

#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

Value lower_identity(Operation& op) {
  const Value x = op.input_of_any_kind(0);
  return x ? x : op.input(0);
}

/// What -1 stands for. An empty tensor leaves that open, and then the sizes that are not 0 decide.
Expr remaining_size(Operation& op, const Shape& source, const Shape& others) {
  const auto without_zeros = [](const Shape& shape) {
    return product(map_to_vector(shape, [](const Expr& size) { return max(size, 1); }));
  };
  if (op.expect(product(others) > 0)) {
    return floor_div(op.assumptions().resolve(product(source)), op.assumptions().resolve(product(others)));
  }
  return floor_div(without_zeros(source), without_zeros(others));
}

Value lower_reshape(Operation& op) {
  const Value x = op.input(0);
  const Shape source = op.assumptions().resolve(x.shape());
  require_few_axes(op.optional_input(1));
  const auto target = op.list("shape", 5, 1);
  if (!target) invalid_model("the shape is missing");
  const bool zero_copies = !op.flag("allowzero");

  Shape shape = op.assumptions().resolve(*target);
  std::optional<int> open_axis;
  for (const int axis : count_to(shape.size())) {
    Expr& size = shape[axis];
    if (axis < x.rank() && size == source[axis]) continue;
    if (op.expect(size >= (zero_copies ? 1 : 0))) continue;
    if (!open_axis && op.expect(eq(size, -1))) {
      open_axis = axis;
      size = 1;
    } else {
      op.require(eq(size, 0) && axis < x.rank(), "cannot reshape {} to {}", source, *target);
      size = source[axis];
    }
  }
  if (open_axis) shape[*open_axis] = remaining_size(op, source, shape);
  op.require(eq(product(shape), product(source)), "cannot reshape {} to {}", source, *target);
  return reshape(x, shape);
}

Value lower_flatten(Operation& op) {
  const Value x = op.input(0);
  const std::int64_t given = op.integer("axis", 1);
  const int axis = given == x.rank() ? x.rank() : checked_axis(given, x.rank());
  return reshape(x, {product(part_of(x.shape(), 0, axis)), product(part_of(x.shape(), axis))});
}

Value lower_squeeze(Operation& op) {
  Value x = op.input(0);
  const Shape shape = x.shape();
  const auto given = op.list("axes", 13, 1).value_or(Shape());
  const Axes axes = checked_axes(op, given, x.rank());
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (axes.empty() ? !op.expect(eq(shape[axis], 1)) : !contains(axes, axis)) continue;
    op.require(eq(shape[axis], 1), "cannot squeeze axis {} of {}", axis, shape);
    x = take(x, axis, 0);
  }
  return x;
}

Value lower_unsqueeze(Operation& op) {
  const Value x = op.input(0);
  require_few_axes(op.optional_input(1), x.rank());
  const auto axes = op.list("axes", 13, 1);
  if (!axes) invalid_model("the axes are missing");
  return unsqueeze(x, checked_axes(op, *axes, x.rank() + std::ssize(*axes)));
}

Value lower_transpose(Operation& op) {
  const Value x = op.input(0);
  const Axes forward = count_to(x.rank());
  const Shape order = op.list("perm").value_or(Shape(forward.rbegin(), forward.rend()));
  op.require(order.size() == forward.size(), "{} is no order of the axes of {}", order, x.shape());
  return transpose(x, checked_axes(op, order, x.rank()));
}

Value lower_concat(Operation& op) {
  const Values parts = op.inputs();
  return ir::concat(parts, checked_axis(op.attribute<std::int64_t>("axis"), parts.front().rank()));
}

Value lower_expand(Operation& op) {
  const Value x = op.input(0);
  require_few_axes(op.optional_input(1));
  return broadcast_to(x, ir::broadcast_shapes(op.assumptions(), x.shape(), op.sizes(op.input(1))));
}

Value lower_tile(Operation& op) {
  const Value x = op.input(0);
  const Shape repeats = op.sizes(with_shape(op.input(1), {x.rank()}, "repeats"));
  Shape shape;
  std::vector<Expr> index;
  for (const int axis : count_to(x.rank())) {
    shape.push_back(x.size(axis) * repeats[axis]);
    index.push_back(floor_mod(Expr::index(axis, shape[axis]), x.size(axis)));
  }
  return view(x, shape, index);
}

Value lower_depth_to_space(Operation& op) {
  const Value x = with_rank(op.input(0), 4, "the input");
  const Expr block = op.positive("blocksize");
  const Expr depth = floor_div(x.size(1), block * block);
  const Value blocks = op.choice("mode", {"DCR", "CRD"}) == "DCR"
                           ? transpose(reshape(x, {x.size(0), block, block, depth, x.size(2), x.size(3)}),
                                       Axes{0, 3, 4, 1, 5, 2})
                           : transpose(reshape(x, {x.size(0), depth, block, block, x.size(2), x.size(3)}),
                                       Axes{0, 1, 4, 2, 5, 3});
  return reshape(blocks, {x.size(0), depth, x.size(2) * block, x.size(3) * block});
}

Value lower_space_to_depth(Operation& op) {
  const Value x = with_rank(op.input(0), 4, "the input");
  const Expr block = op.positive("blocksize");
  const Expr height = floor_div(x.size(2), block);
  const Expr width = floor_div(x.size(3), block);
  const Value blocks = reshape(x, {x.size(0), x.size(1), height, block, width, block});
  const Axes order =
      op.choice("mode", {"DCR", "CRD"}) == "DCR" ? Axes{0, 3, 5, 1, 2, 4} : Axes{0, 1, 3, 5, 2, 4};
  return reshape(transpose(blocks, order), {x.size(0), x.size(1) * block * block, height, width});
}

constexpr auto operators = std::to_array<Operator>({
    {"Concat", 4, lower_concat},
    {"DepthToSpace", 1, lower_depth_to_space},
    {"Expand", 8, lower_expand},
    {"Flatten", 1, lower_flatten},
    {"Identity", 1, lower_identity},
    {"Reshape", 1, lower_reshape},
    {"SpaceToDepth", 1, lower_space_to_depth},
    {"Squeeze", 1, lower_squeeze},
    {"Tile", 6, lower_tile},
    {"Transpose", 1, lower_transpose},
    {"Unsqueeze", 1, lower_unsqueeze},
});

}  // namespace

Family layout_operators() { return operators; }

}  // namespace rabbet::ops
