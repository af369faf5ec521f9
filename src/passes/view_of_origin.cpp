#include "passes/view_of_origin.hpp"

#include "base/dtype.hpp"
#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// Then the border is what brings the channels innermost.
bool is_input(Value value) {
  while (const auto inside = within_border(value)) value = *inside;
  value = beneath_views(value);
  return value.node().is<Input>();
}

/// Whether the value is where(x < 0, x * slope, x).
bool leaks(Value value) {
  if (!applies(value, Op::Select) || !is_float(value.dtype())) return false;
  const auto is_of_x = [&](int position, Op op) {
    const Value part = value.operand(position);
    return applies(part, op) && part.operand(0).id() == value.operand(2).id() && literal_of(part.operand(1));
  };
  return is_of_x(0, Op::Less) && is_zero(value.operand(0).operand(1)) && is_of_x(1, Op::Mul);
}

}  // namespace

Value view_of_origin(Value source, const Shape& shape, std::vector<Expr> index, const Expr& valid,
                     const std::vector<int>& users) {
  if (const auto inside = within_border(source); inside && !is_input(*inside)) {
    const int axis = source.node().as<Concat>()->axis;
    for (int part = 0; source.operand(part).id() != inside->id(); ++part)
      index[axis] = index[axis] - source.operand(part).size(axis);
    return view_of_origin(*inside, shape, index,
                          valid && index[axis] >= 0 && index[axis] < inside->size(axis), users);
  }
  if (is_relu(source) && users[source.operand(0).id()] > 1)
    return maximum(view(source.operand(0), shape, index, valid), 0);
  if (leaks(source) && users[source.operand(2).id()] > 3) {
    const Value x = view(source.operand(2), shape, index, valid);
    return where(x < 0, x * std::get<double>(*literal_of(source.operand(1).operand(1))), x);
  }
  return view(source, shape, index, valid);
}

}  // namespace rabbet::passes
