#include "jit/inputs.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/tensor.hpp"
#include "ir/evaluate.hpp"
#include "shape/analysis.hpp"

namespace rabbet::jit {
namespace {

Shape shape_of(Assumptions& assumptions, int input) {
  return map_to_vector(count_to(assumptions.guard().inputs[input].rank),
                       [&](int axis) { return assumptions.size(input, axis); });
}

std::string to_string(const std::vector<Dimension>& shape) {
  return join(shape, ", ", [](const Dimension& dimension) {
    return dimension.size ? std::to_string(*dimension.size) : dimension.name.empty() ? "?" : dimension.name;
  });
}

/// Guards on the value, if it is the one expected. If it is not, it has just shown that it varies.
void fix(Assumptions& assumptions, const Expr& expr, std::optional<std::int64_t> expected) {
  if (expected == assumptions.hint(expr)) assumptions.pin(expr);
}

std::vector<Expr> guarded_strides(Assumptions& assumptions, const std::vector<Expr>& strides,
                                  const std::string& name, const Shape& shape) {
  std::vector<Expr> dense = dense_strides(shape);
  Expr is_empty = 0;
  Expr has_no_gaps = 1;
  for (const int axis : count_to(shape.size())) {
    is_empty = is_empty || eq(shape[axis], 0);
    has_no_gaps = has_no_gaps && (eq(shape[axis], 1) || eq(strides[axis], dense[axis]));
  }
  if (assumptions.expect(is_empty || has_no_gaps, name + " is dense", name + " is strided")) return dense;
  assumptions.expect(eq(strides.back(), 1));
  return assumptions.resolve(strides);
}

}  // namespace

void require_as_declared(Assumptions& assumptions, int input, const TensorInfo& declared) {
  const DType dtype = assumptions.guard().inputs[input].dtype;
  if (declared.is_optional && dtype == DType::Nothing) return;
  if (const auto wanted = declared.is_sequence ? DType::Sequence : declared.dtype; wanted && dtype != wanted)
    invalid_input("input '{}': expected {}, got {}", declared.name, name_of(*wanted), name_of(dtype));
  if (!declared.shape || declared.is_sequence) return;
  const Shape shape = shape_of(assumptions, input);
  const std::string expected = to_string(*declared.shape);
  assumptions.require(shape.size() == declared.shape->size(),
                      "input '{}': expected rank {} with shape [{}], got rank {} with shape {}",
                      declared.name, declared.shape->size(), expected, shape.size(), shape);
  for (const int axis : count_to(shape.size())) {
    const auto size = (*declared.shape)[axis].size;
    if (!size) continue;
    assumptions.require(eq(shape[axis], *size),
                        "input '{}': expected size {} on axis {} of shape [{}], got shape {}", declared.name,
                        *size, axis, expected, shape);
  }
}

void require_items_as_declared(const Tensor& sequence, const TensorInfo& declared) {
  for (const Tensor& item : items_of(sequence)) {
    if (declared.is_sequence && item.dtype != declared.dtype)
      invalid_input("input '{}': expected items of {}, got {}", declared.name, name_of(*declared.dtype),
                    name_of(item.dtype));
  }
}

ir::Value make_input(ir::Builder& builder, int input, const Fixed& fixed) {
  Assumptions& assumptions = builder.assumptions();
  const DType dtype = assumptions.guard().inputs[input].dtype;
  Shape shape = shape_of(assumptions, input);
  // No kernel reads it, and its length is never worth a guard.
  if (!is_tensor(dtype)) return builder.add(ir::Input{input, dense_strides(shape)}, {}, dtype, shape);
  if (fixed.sizes.size() == shape.size()) {
    for (const int axis : count_to(shape.size())) fix(assumptions, shape[axis], fixed.sizes[axis]);
  }
  shape = assumptions.resolve(shape);
  if (!is_float(dtype) && product(shape) == std::ssize(fixed.elements)) {
    for (const int offset : count_to(fixed.elements.size())) {
      if (!fixed.elements[offset]) continue;
      assumptions.pin_element(input, map_to_vector(position_of(offset, shape), &Expr::constant_term));
    }
  }
  const auto strides =
      map_to_vector(count_to(shape.size()), [&](int axis) { return assumptions.stride(input, axis); });
  return builder.add(ir::Input{input, strides}, {}, dtype, shape);
}

void guard_strides(ir::Program& program, Assumptions& assumptions, std::span<const std::string> names) {
  std::vector<bool> is_read(program.nodes.size());
  for (const ir::Node& node : program.nodes) {
    const auto* concat = node.as<ir::Concat>();
    const std::size_t in_place = concat != nullptr && concat->capacity ? 1 : 0;
    for (const ir::NodeId operand : std::span(node.operands).subspan(in_place)) is_read[operand] = true;
  }
  for (const ir::NodeId id : count_to(program.nodes.size())) {
    ir::Node& node = program.nodes[id];
    if (auto* input = std::get_if<ir::Input>(&node.primitive); input != nullptr && is_read[id])
      input->strides =
          guarded_strides(assumptions, input->strides, names[input->index], assumptions.resolve(node.shape));
  }
}

Fixed fixed_part_of(ir::Value value) {
  return {map_to_vector(value.assumptions().resolve(value.shape()), &Expr::constant),
          ir::constant_elements_of(value)};
}

}  // namespace rabbet::jit
