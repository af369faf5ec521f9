#include "ir/views.hpp"

#include "base/algorithm.hpp"
#include "ir/number.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ir {

Value view(Value source, Shape shape, std::vector<Expr> index, const Expr& valid, Number fill) {
  const View primitive{std::move(index), valid, convert(valid == 1 ? 0 : fill, source.dtype())};
  return source.builder().add(primitive, {source}, source.dtype(), std::move(shape));
}

Value reshape(Value source, Shape shape) {
  Assumptions& assumptions = source.assumptions();
  assumptions.require(eq(product(source.shape()), product(shape)), "cannot reshape {} to {}", source.shape(),
                      shape);
  shape = assumptions.resolve(shape);
  const Expr offset = offset_of(indices_of(shape), dense_strides(shape));
  return view(source, shape, position_of(offset, assumptions.resolve(source.shape())));
}

Value transpose(Value source, std::span<const int> order) {
  const Shape shape = map_to_vector(order, [&](int axis) { return source.size(axis); });
  std::vector<Expr> index(order.size());
  for (const int axis : count_to(order.size())) index[order[axis]] = Expr::index(axis, shape[axis]);
  return view(source, shape, index);
}

Value slice(Value source, int axis, const Expr& start, const Expr& count, const Expr& step) {
  Shape shape = source.shape();
  shape[axis] = count;
  std::vector<Expr> index = indices_of(shape);
  index[axis] = start + index[axis] * step;
  return view(source, shape, index);
}

Value take(Value source, int axis, const Expr& position) {
  Shape shape = source.shape();
  shape.erase(shape.begin() + axis);
  std::vector<Expr> index = indices_of(shape);
  index.insert(index.begin() + axis, position);
  return view(source, shape, index);
}

Value unsqueeze(Value source, std::span<const int> axes) {
  Shape shape;
  std::vector<Expr> index;
  for (const int axis : count_to(source.rank() + axes.size())) {
    shape.push_back(contains(axes, axis) ? 1 : source.shape()[index.size()]);
    if (!contains(axes, axis)) index.push_back(Expr::index(axis, shape.back()));
  }
  return view(source, shape, index);
}

Shape broadcast_shapes(Assumptions& assumptions, const Shape& a, const Shape& b) {
  if (a == b) return a;
  const Shape shorter = assumptions.resolve(a.size() < b.size() ? a : b);
  Shape result = assumptions.resolve(a.size() < b.size() ? b : a);
  for (const int axis : count_to(shorter.size())) {
    const Expr& other = shorter[axis];
    Expr& size = result[result.size() - shorter.size() + axis];
    // Equal hints mean equal sizes even when both are 1, so that the code also serves the larger ones.
    const bool hints_agree = assumptions.hint(size) == assumptions.hint(other);
    if (other == 1 || (size != 1 && hints_agree && assumptions.expect(eq(size, other)))) continue;
    if (assumptions.hint(size) == 1 && assumptions.expect(eq(size, 1))) {
      size = other;
    } else {
      assumptions.require(eq(other, 1), "the shapes {} and {} do not broadcast", a, b);
    }
  }
  return assumptions.resolve(result);
}

std::vector<Expr> broadcast_index(Assumptions& assumptions, const Shape& shape, const Shape& full,
                                  std::span<const Expr> position) {
  constexpr std::string_view message = "cannot broadcast {} to {}";
  assumptions.require(shape.size() <= full.size(), message, shape, full);
  const std::size_t skipped = full.size() - shape.size();
  return map_to_vector(count_to(shape.size()), [&](int axis) -> Expr {
    const Expr size = assumptions.resolve(shape[axis]);
    const Expr& wanted = full[skipped + axis];
    if (size != 1 && assumptions.hint(size) == assumptions.hint(wanted) &&
        assumptions.expect(eq(size, wanted))) {
      return position[skipped + axis];
    }
    assumptions.require(eq(size, 1), message, shape, full);
    return 0;
  });
}

Value broadcast_to(Value source, const Shape& shape) {
  if (source.shape() == shape) return source;
  return view(source, shape, broadcast_index(source.assumptions(), source.shape(), shape, indices_of(shape)));
}

Value concat(std::span<const Value> parts, int axis) {
  const Value first = parts.front();
  Shape shape = first.shape();
  Expr length;
  std::vector<Value> operands;
  for (const Value part : parts) {
    if (part.dtype() != first.dtype())
      invalid_input("cannot join {} and {}", name_of(first.dtype()), name_of(part.dtype()));
    Expr agree = part.rank() == first.rank();
    for (const int other : count_to(std::min(part.rank(), first.rank()))) {
      if (other != axis) agree = agree && eq(part.size(other), shape[other]);
    }
    first.assumptions().require(agree, "cannot join {} and {} along axis {}", first.shape(), part.shape(),
                                axis);
    shape[axis] = part.size(axis);
    length += shape[axis];
    if (shape[axis] != 0) operands.push_back(view(part, shape, indices_of(shape)));
  }
  shape[axis] = length;
  if (operands.size() == 1) return operands.front();
  return first.builder().add(Concat{axis}, operands, first.dtype(), shape);
}

Value stack(std::span<const Value> parts) {
  Shape shape = parts.front().shape();
  shape.emplace_back(std::ssize(parts));
  return parts.front().builder().add(Stack{}, {parts.begin(), parts.end()}, parts.front().dtype(), shape);
}

Value stored(Value source) {
  return source.builder().add(Concat{}, {source}, source.dtype(), source.shape());
}

Value with_border(Value source, std::span<const Expr> before, std::span<const Expr> after, Number fill) {
  for (int axis = source.rank() - 1; axis >= 0; --axis) {
    const auto border = [&](const Expr& width) {
      Shape shape = source.shape();
      shape[axis] = width;
      return source.builder().literal(fill, source.dtype(), shape);
    };
    if (before[axis] == 0 && after[axis] == 0) continue;
    source = concat(std::array{border(before[axis]), source, border(after[axis])}, axis);
  }
  return source;
}

}  // namespace rabbet::ir
