#pragma once

#include <deque>
#include <unordered_map>

#include "ir/program.hpp"
#include "shape/assumptions.hpp"

namespace rabbet::ir {

class Builder;

/// A symbolic tensor: a handle to a node of the program being built.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, NodeId id) : builder_(&builder), id_(id) {}

  /// False for a default-made value, which stands for an input or output that is left out.
  explicit operator bool() const { return builder_ != nullptr; }

  NodeId id() const { return id_; }
  const Node& node() const;
  Value operand(int position) const { return {*builder_, node().operands[position]}; }
  DType dtype() const { return node().dtype; }
  /// Sizes that were later assumed equal may still look different here, so compare them with `expect`.
  const Shape& shape() const { return node().shape; }
  int rank() const { return static_cast<int>(shape().size()); }
  /// A negative axis counts from the end.
  const Expr& size(int axis) const { return shape().at(axis < 0 ? axis + rank() : axis); }

  Builder& builder() const { return *builder_; }
  Assumptions& assumptions() const;

 private:
  Builder* builder_ = nullptr;
  NodeId id_ = -1;
};

/// Appends nodes to a program. It shares equal nodes, and folds what literals or empty shapes decide.
class Builder {
 public:
  explicit Builder(Assumptions& assumptions) : assumptions_(assumptions) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Value add(Primitive primitive, std::span<const Value> operands, DType dtype, Shape shape);
  Value add(Primitive primitive, std::initializer_list<Value> operands, DType dtype, Shape shape) {
    return add(std::move(primitive), std::span(operands.begin(), operands.size()), dtype, std::move(shape));
  }

  /// A tensor of known contents. Without a key, its bytes are hashed for one.
  Value constant(const Tensor& tensor, std::optional<Digest> key = std::nullopt);
  /// The number is converted to the dtype.
  Value literal(Number value, DType dtype, Shape shape = {});
  /// An int64 tensor, given in terms of indices_of(shape). A size becomes a scalar with formula(size).
  Value formula(const Expr& value, Shape shape = {});

  /// The nodes added from now on come from this node of the user's graph.
  void set_origin(int origin) { origin_ = origin; }

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  int node_count() const { return static_cast<int>(nodes_.size()); }
  Assumptions& assumptions() const { return assumptions_; }

  /// The program that computes `outputs`, without the nodes that they do not need.
  Program finish(std::span<const Value> outputs) const;

 private:
  std::optional<Value> simplify(const Node& node);

  Assumptions& assumptions_;
  std::deque<Node> nodes_;  // References to nodes stay valid as it grows.
  std::unordered_map<Digest, NodeId> known_;
  int origin_ = -1;
};

inline const Node& Value::node() const { return (*builder_)[id_]; }
inline Assumptions& Value::assumptions() const { return builder_->assumptions(); }

/// The number that the value holds everywhere, if it is a literal.
std::optional<Number> literal_of(Value value);

}  // namespace rabbet::ir
