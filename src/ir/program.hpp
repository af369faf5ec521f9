#pragma once

// The primitives that every operator is written with. In a primitive's expressions, index i stands for the
// position along axis i of its result.

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "ir/op.hpp"
#include "shape/substitute.hpp"

namespace rabbet::ir {

using NodeId = int;

struct Input {
  int index = 0;
  std::vector<Expr> strides;
};

struct Constant {
  Tensor tensor;
  Digest key;  ///< Equal for equal contents, within one model.
};

/// The same number everywhere.
struct Literal {
  Number value;
};

/// An int64 that follows from the position and the sizes: an iota, a size, a mask.
struct Formula {
  Expr value;
};

/// A uint64 scalar that differs from call to call and from stream to stream. Random numbers are hashes of it.
struct Seed {
  std::int64_t stream = 0;
};

struct Elementwise {
  Op op;
};

/// Operands: condition, value, fallback. It is the value where the condition holds. Elsewhere the call fails,
/// and until it ends the fallback keeps later accesses in bounds.
struct Check {
  std::string message;  ///< A format, in which {0} is the value and {1} the detail.
  Expr detail;
  bool redoes = false;  ///< Instead of failing the call, it has the slice run again without shortcuts.
};

/// The operand at `index`, or `fill` where `valid` is false.
struct View {
  std::vector<Expr> index;
  Expr valid = 1;
  Number fill = std::int64_t{0};
};

/// Joins the operands, each of which is computed in its place.
struct Concat {
  int axis = 0;
  /// Only of an output whose first operand is an input: its buffer has this size along the axis, and holds
  /// that operand before the slice starts. See runtime/extension.hpp.
  std::optional<Expr> capacity;
};

/// Operands: the data, then for each of its axes an int64 tensor of positions in range, shaped as the result.
struct Gather {};

/// Operands: the data, the updates, then for each axis of the data an int64 tensor of positions in range,
/// shaped as the updates. Updates are applied in row-major order.
struct Scatter {
  std::optional<Op> combine;  ///< Without one, an update replaces the element.
};

/// Combines with Add, Mul, Min or Max over the axes, which are sorted, and which the result lacks.
struct Reduce {
  Op op;
  std::vector<int> axes;
};

/// Each element combined with all those before it on the axis.
struct Scan {
  Op op;
  int axis = 0;
};

/// How a contraction adds up its terms.
enum class Summing : std::uint8_t {
  Plain,
  /// The last extent is 3, and each three terms are added as (l0 + r1)(l1 + r0) + l2 r2. That is too much by
  /// l0 l1 + r0 r1, except that a sum which is not finite comes out as it plainly would.
  InPairs,
  /// The right factor is finite and the left likely has many zeros, whose terms may be left out.
  PastZeros,
};

/// The sum of left[left index] * right[right index]: matrix products and convolutions. The indices that
/// follow those of the result run over `extents`. The result's dtype is that of the accumulator.
struct Contract {
  std::vector<Expr> extents;
  std::vector<Expr> left;
  std::vector<Expr> right;
  Summing summing = Summing::Plain;
};

/// The steps of sequential loop n are counted by the index with the id step_index + n. Such loops do not
/// nest.
inline constexpr int step_index = 1 << 20;

/// What a sequential loop holds at the start of the current step. Its operand is the value before the first.
struct State {
  int loop = 0;
  int position = 0;  ///< Among the states of its loop.
  Expr steps;
};

/// Operands: a State, and its value after the step. The result is the state's whole history: steps + 1 values
/// along a new first axis.
struct History {};

/// A dense tensor that a package reads or writes.
struct CallArgument {
  std::optional<DType> dtype;  ///< Absent for an input that is left out.
  Shape shape;
  std::vector<Expr> values;  ///< Of an input whose contents the tiling needs.
};

/// The package operator that serves a node of the user's graph. Its operands are the inputs that are there.
/// It has no value itself: Result nodes take its outputs.
struct Call {
  std::int32_t node = 0;
  std::vector<CallArgument> inputs;
  std::vector<CallArgument> outputs;
};

struct Result {
  int output = 0;
};

/// The operand that the position along the last axis picks. The result has that one axis more than the
/// operands. A stage unrolls the axis, so that what its operands have in common is computed once.
struct Stack {};

using Primitive = std::variant<Input, Constant, Literal, Formula, Seed, Elementwise, Check, View, Concat,
                               Gather, Scatter, Reduce, Scan, Contract, State, History, Call, Result, Stack>;

struct Node {
  template <class T>
  const T* as() const {
    return std::get_if<T>(&primitive);
  }
  template <class... T>
  bool is() const {
    return (std::holds_alternative<T>(primitive) || ...);
  }

  Primitive primitive;
  std::vector<NodeId> operands;
  DType dtype = DType::F32;
  Shape shape;
  int origin = -1;  ///< The id of the user's node that it came from.
};

/// Nodes come after their operands.
struct Program {
  const Node& operator[](NodeId id) const { return nodes[id]; }

  std::vector<Node> nodes;
  std::vector<NodeId> outputs;
};

void for_each_expr(Call& call, const std::function<void(Expr&)>& visit);
/// Calls `visit` on every expression in the node, its shape included.
void for_each_expr(Node& node, const std::function<void(Expr&)>& visit);

/// Equal for nodes that compute the same from the same operands.
Digest digest_of_node(const Node& node);

/// Throws an internal error if the program breaks a rule of the primitives.
void verify(const Program& program);

std::string to_string(const Program& program);

}  // namespace rabbet::ir
