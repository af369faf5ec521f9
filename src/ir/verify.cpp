// The rules of the primitives, in one place.

#include <utility>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"
#include "ir/program.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ir {
namespace {

class NodeVerifier {
 public:
  NodeVerifier(const Program& program, NodeId id) : program_(program), id_(id), node_(program[id]) {}

  void run() const {
    rule(std::ranges::all_of(node_.operands, [&](NodeId id) { return 0 <= id && id < id_; }),
         "operands come first");
    rule(std::ranges::none_of(node_.shape, &Expr::has_indices), "a size does not depend on an index");
    std::visit([&](const auto& primitive) { check(primitive); }, node_.primitive);
  }

 private:
  void rule(bool holds, std::string_view text) const {
    if (!holds) bug(fmt::format("%{} breaks the rule that {}", id_, text));
  }
  const Node& operand(std::size_t position) const { return program_[node_.operands[position]]; }
  void takes(std::size_t count) const {
    rule(node_.operands.size() == count, "it has the right number of operands");
  }
  void keeps_dtype_of(std::size_t position) const {
    rule(operand(position).dtype == node_.dtype, "the dtype is kept");
  }

  void operands_are_shaped(std::size_t first, const Shape& shape) const {
    for (std::size_t i = first; i < node_.operands.size(); ++i)
      rule(operand(i).shape == shape, "shapes agree");
  }

  void ranges_over(const Expr& expr, std::size_t index_count) const {
    for_each_atom(expr, [&](const Atom& atom) {
      if (atom.kind != Atom::Kind::Index || atom.id >= step_index) return;
      rule(std::cmp_less(atom.id, index_count), "every index belongs to an axis");
    });
  }

  void accesses(const Node& source, const std::vector<Expr>& index, std::size_t index_count) const {
    rule(index.size() == source.shape.size(), "an access has one index for each axis");
    for (const Expr& expr : index) ranges_over(expr, index_count);
  }

  void has_positions(std::size_t first, const Shape& shape) const {
    takes(first + operand(0).shape.size());
    keeps_dtype_of(0);
    operands_are_shaped(first, shape);
    for (std::size_t i = first; i < node_.operands.size(); ++i)
      rule(operand(i).dtype == DType::I64, "positions are int64");
  }

  void combines(Op op) const {
    rule(contains(std::array{Op::Add, Op::Mul, Op::Min, Op::Max}, op),
         "it combines with Add, Mul, Min or Max");
  }

  void check(const Input& input) const {
    rule(input.strides.size() == node_.shape.size(), "each axis has a stride");
  }
  void check(const Constant& constant) const { rule(constant.tensor.is_dense(), "constants are dense"); }
  void check(const Seed&) const {
    rule(node_.dtype == DType::U64 && node_.shape.empty(), "a seed is one uint64");
  }

  void check(const Literal& literal) const {
    rule(std::holds_alternative<double>(literal.value) == is_float(node_.dtype), "a literal is of its dtype");
  }

  void check(const Formula& formula) const {
    rule(node_.dtype == DType::I64, "a formula is int64");
    ranges_over(formula.value, node_.shape.size());
  }

  void check(const Elementwise& elementwise) const {
    const Op op = elementwise.op;
    takes(arity_of(op));
    operands_are_shaped(0, node_.shape);
    const DType from = operand(node_.operands.size() - 1).dtype;
    rule(operand(op == Op::Select ? 1 : 0).dtype == from, "operands share a dtype");
    rule(op != Op::Select || operand(0).dtype == DType::Bool, "a condition is bool");
    rule(op != Op::Bitcast || size_of(from) == size_of(node_.dtype), "a bitcast keeps the width");
    rule(!needs_floats(op) || is_float(from), "a mathematical function takes floats");
    rule(op == Op::Cast || op == Op::Bitcast || node_.dtype == (is_comparison(op) ? DType::Bool : from),
         "the dtype follows");
  }

  void check(const Check& check) const {
    takes(3);
    operands_are_shaped(0, node_.shape);
    rule(operand(0).dtype == DType::Bool && (check.redoes || is_integer(node_.dtype)),
         "a check reports an integer");
    keeps_dtype_of(1);
    keeps_dtype_of(2);
  }

  void check(const View& view) const {
    takes(1);
    keeps_dtype_of(0);
    accesses(operand(0), view.index, node_.shape.size());
    ranges_over(view.valid, node_.shape.size());
  }

  void check(const Concat& concat) const {
    rule(!node_.operands.empty() && std::cmp_less(concat.axis, node_.shape.size()), "it joins along an axis");
    for (const int i : count_to(node_.operands.size())) {
      Shape shape = operand(i).shape;
      rule(shape.size() == node_.shape.size(), "ranks agree");
      shape[concat.axis] = node_.shape[concat.axis];
      rule(shape == node_.shape, "shapes agree off the axis");
      keeps_dtype_of(i);
    }
  }

  void check(const Gather&) const { has_positions(1, node_.shape); }

  void check(const Scatter& scatter) const {
    has_positions(2, operand(1).shape);
    keeps_dtype_of(1);
    rule(operand(0).shape == node_.shape, "the shape is kept");
    if (scatter.combine) combines(*scatter.combine);
  }

  void check(const Reduce& reduce) const {
    takes(1);
    keeps_dtype_of(0);
    combines(reduce.op);
    Shape kept;
    for (const int axis : count_to(operand(0).shape.size())) {
      if (!contains(reduce.axes, axis)) kept.push_back(operand(0).shape[axis]);
    }
    rule(std::ranges::is_sorted(reduce.axes) && kept == node_.shape, "the other axes are kept");
  }

  void check(const Scan& scan) const {
    takes(1);
    keeps_dtype_of(0);
    combines(scan.op);
    operands_are_shaped(0, node_.shape);
  }

  void check(const Contract& contract) const {
    takes(2);
    accesses(operand(0), contract.left, node_.shape.size() + contract.extents.size());
    accesses(operand(1), contract.right, node_.shape.size() + contract.extents.size());
    rule(contract.summing != Summing::InPairs || contract.extents.back() == 3, "paired terms come in threes");
  }

  void check(const Call& call) const {
    takes(std::ranges::count_if(call.inputs,
                                [](const CallArgument& input) { return input.dtype.has_value(); }));
  }

  void check(const Result& result) const {
    takes(1);
    rule(operand(0).is<Call>() && operand(0).as<Call>()->outputs.at(result.output).shape == node_.shape,
         "it is an output of a call");
  }

  void check(const Stack&) const {
    rule(!node_.shape.empty() && node_.shape.back() == std::ssize(node_.operands),
         "its last axis counts its operands");
    keeps_dtype_of(0);
    operands_are_shaped(0, Shape(node_.shape.begin(), node_.shape.end() - 1));
  }

  void check(const State&) const {
    takes(1);
    keeps_dtype_of(0);
    operands_are_shaped(0, node_.shape);
  }

  void check(const History&) const {
    takes(2);
    rule(operand(0).is<State>() && !node_.shape.empty(), "a history is that of a state");
    keeps_dtype_of(1);
    operands_are_shaped(0, Shape(node_.shape.begin() + 1, node_.shape.end()));
  }

  const Program& program_;
  NodeId id_;
  const Node& node_;
};

}  // namespace

void verify(const Program& program) {
  for (const NodeId id : count_to(program.nodes.size())) NodeVerifier(program, id).run();
  for (const NodeId id : program.outputs)
    ensure(0 <= id && id < std::ssize(program.nodes), "an output is no node");
}

}  // namespace rabbet::ir
