#include "ir/builder.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/tensor.hpp"
#include "ir/number.hpp"
#include "rabbet/interrupt.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ir {

Value Builder::add(Primitive primitive, std::span<const Value> operands, DType dtype, Shape shape) {
  InterruptWatch::poll();  // Tracing and every rewrite come through here.
  Node node{std::move(primitive), map_to_vector(operands, &Value::id), dtype, std::move(shape), origin_};
  if (const auto simpler = simplify(node)) return *simpler;
  const auto [entry, is_new] = known_.try_emplace(digest_of_node(node), nodes_.size());
  if (is_new) nodes_.push_back(std::move(node));
  return {*this, entry->second};
}

std::optional<Value> Builder::simplify(const Node& node) {
  const auto operand = [&](int position) { return Value(*this, node.operands[position]); };
  const auto everywhere = [&](const Number& number) { return literal(number, node.dtype, node.shape); };

  if (contains(node.shape, 0) && !node.is<Literal>()) return everywhere(0);

  if (const auto* formula = node.as<Formula>()) {
    if (const auto known = formula->value.constant()) return everywhere(*known);
  } else if (const auto* view = node.as<View>()) {
    const Value source = operand(0);
    if (view->valid == 0 || contains(source.shape(), 0)) return everywhere(view->fill);
    if (view->valid != 1) return std::nullopt;
    if (source.shape() == node.shape && view->index == indices_of(node.shape)) return source;
    if (const auto number = literal_of(source)) return everywhere(*number);
    if (const auto* inner = source.node().as<Formula>()) {
      return this->formula(Substitution::of_indices(view->index)(inner->value), node.shape);
    }
  } else if (const auto* elementwise = node.as<Elementwise>()) {
    if (elementwise->op == Op::Cast && operand(0).dtype() == node.dtype) return operand(0);
    std::vector<Number> numbers;
    for (const NodeId id : node.operands) {
      const auto number = literal_of({*this, id});
      if (!number) return std::nullopt;
      if (elementwise->op == Op::Select) return operand(*number == Number(0) ? 2 : 1);
      numbers.push_back(*number);
    }
    if (const auto result = fold(elementwise->op, operand(0).dtype(), node.dtype, numbers))
      return everywhere(*result);
  } else if (node.is<Check>()) {
    if (literal_of(operand(0)) == Number(1)) return operand(1);
  } else if (const auto* reduce = node.as<Reduce>()) {
    if (contains(operand(0).shape(), 0)) return everywhere(identity_of(reduce->op, node.dtype));
    if (reduce->axes.empty()) return operand(0);
  } else if (const auto* contract = node.as<Contract>()) {
    if (contains(contract->extents, 0)) return everywhere(0);
  } else if (node.is<Scatter>()) {
    if (contains(operand(1).shape(), 0)) return operand(0);
  }
  return std::nullopt;
}

Value Builder::constant(const Tensor& tensor, std::optional<Digest> key) {
  Shape shape(tensor.shape.begin(), tensor.shape.end());
  if (tensor.element_count() == 1) {
    return literal(element_of(tensor, std::vector<std::int64_t>(shape.size())), tensor.dtype, shape);
  }
  if (!key) key = digest_of_bytes(bytes_of(tensor));
  return add(Constant{tensor, *key}, {}, tensor.dtype, std::move(shape));
}

Value Builder::literal(Number value, DType dtype, Shape shape) {
  return add(Literal{convert(value, dtype)}, {}, dtype, std::move(shape));
}

Value Builder::formula(const Expr& value, Shape shape) {
  return add(Formula{value}, {}, DType::I64, std::move(shape));
}

Program Builder::finish(std::span<const Value> outputs) const {
  std::vector<bool> needed(nodes_.size());
  std::vector<NodeId> pending = map_to_vector(outputs, &Value::id);
  // A state needs its history, through which it gets its next value.
  std::unordered_map<NodeId, NodeId> histories;
  for (const NodeId id : count_to(nodes_.size())) {
    if (nodes_[id].is<History>()) histories[nodes_[id].operands[0]] = id;
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (needed[id]) continue;
    needed[id] = true;
    append(pending, nodes_[id].operands);
    if (nodes_[id].is<State>()) pending.push_back(histories.at(id));
  }

  Program program;
  std::vector<NodeId> new_ids(nodes_.size());
  for (const NodeId id : count_to(nodes_.size())) {
    if (!needed[id]) continue;
    new_ids[id] = static_cast<NodeId>(program.nodes.size());
    for (NodeId& operand : program.nodes.emplace_back(nodes_[id]).operands) operand = new_ids[operand];
  }
  program.outputs = map_to_vector(outputs, [&](Value output) { return new_ids[output.id()]; });
  return program;
}

std::optional<Number> literal_of(Value value) {
  const auto* literal = value.node().as<Literal>();
  return literal != nullptr ? std::optional(literal->value) : std::nullopt;
}

}  // namespace rabbet::ir
