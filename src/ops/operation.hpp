#pragma once

#include <map>

#include "graph/graph.hpp"
#include "ir/builder.hpp"

namespace rabbet::ops {

using ir::Value;
using Values = std::vector<Value>;

/// What an operator had computed when its slice ended, by the number of the read that asked for it.
using Carried = std::map<int, Values>;

/// Thrown when an operator needs contents that only a run can give. The tracer ends the slice with these
/// values among its results, and calls the operator again in the next one.
struct NeedsRun {
  Carried carried;
};

/// One node of the user's graph, as its operator sees it.
class Operation {
 public:
  /// An input that is left out is a default-made Value.
  Operation(const graph::Node& node, ir::Builder& builder, Values inputs, Carried carried)
      : node_(node), builder_(builder), inputs_(std::move(inputs)), carried_(std::move(carried)) {}

  const graph::Node& node() const { return node_; }
  ir::Builder& builder() const { return builder_; }
  Assumptions& assumptions() const { return builder_.assumptions(); }

  /// The input, which must be there.
  Value input(std::size_t position) const;

  /// The elements of an integer or bool tensor, as symbolic integers. Ends the slice if it has to.
  std::vector<Expr> integers(Value value);
  /// The elements of a float tensor. New values mean a new compile. Ends the slice if it has to.
  std::vector<double> floats(Value value);
  /// Ends the slice, and returns the values as inputs of the next one, which can be read without computing
  /// them again.
  Values after_run(const Values& values);

 private:
  template <class Reader>
  auto read(Value value, Reader reader);
  [[noreturn]] void end_slice(int read, Values values);

  const graph::Node& node_;
  ir::Builder& builder_;
  Values inputs_;
  Carried carried_;
  int reads_ = 0;
};

}  // namespace rabbet::ops
