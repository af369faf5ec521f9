#include "shape/print.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"
#include "ir/number.hpp"
#include "ir/program.hpp"

namespace rabbet::ir {
namespace {

std::string text(std::span<const Expr> list) { return rabbet::to_string(list); }
std::string text(const Expr& expr) { return rabbet::to_string(expr); }

std::string references(const std::vector<NodeId>& ids) {
  return join(ids, ", ", [](NodeId id) { return fmt::format("%{}", id); });
}

std::string describe(const Primitive& primitive) {
  return std::visit(
      Overloaded{
          [](const Input& input) {
            return fmt::format("input {} strides {}", input.index, text(input.strides));
          },
          [](const Constant& constant) { return "constant " + to_hex(constant.key).substr(0, 8); },
          [](const Literal& literal) { return "literal " + to_string(literal.value); },
          [](const Formula& formula) { return "formula " + text(formula.value); },
          [](const Seed& seed) { return fmt::format("seed {}", seed.stream); },
          [](const Elementwise& elementwise) { return std::string(name_of(elementwise.op)); },
          [](const Check& check) { return fmt::format("check \"{}\"", check.message); },
          [](const View& view) {
            if (view.valid == 1) return "view " + text(view.index);
            return fmt::format("view {} if {} else {}", text(view.index), text(view.valid),
                               to_string(view.fill));
          },
          [](const Concat& concat) {
            return fmt::format("concat axis {}{}", concat.axis, concat.capacity ? " in place" : "");
          },
          [](const Gather&) { return std::string("gather"); },
          [](const Scatter& scatter) {
            return fmt::format("scatter {}", scatter.combine ? name_of(*scatter.combine) : "replace");
          },
          [](const Reduce& reduce) {
            return fmt::format("reduce {} axes {}", name_of(reduce.op),
                               text(Shape(reduce.axes.begin(), reduce.axes.end())));
          },
          [](const Scan& scan) { return fmt::format("scan {} axis {}", name_of(scan.op), scan.axis); },
          [](const Contract& contract) {
            constexpr std::array ways{"", " in pairs", " past zeros"};
            return fmt::format("contract {} * {} over {}{}", text(contract.left), text(contract.right),
                               text(contract.extents), ways.at(static_cast<int>(contract.summing)));
          },
          [](const State& state) {
            return fmt::format("state of loop {} with {} steps", state.loop, text(state.steps));
          },
          [](const Call& call) { return fmt::format("call for node {}", call.node); },
          [](const Result& result) { return fmt::format("result {}", result.output); },
          [](const Stack&) { return std::string("stack"); },
          [](const History&) { return std::string("history"); },
      },
      primitive);
}

}  // namespace

std::string to_string(const Program& program) {
  std::string lines;
  for (const NodeId id : count_to(program.nodes.size())) {
    const Node& node = program[id];
    lines += fmt::format("%{}: {}{} = {}", id, rabbet::name_of(node.dtype), text(node.shape),
                         describe(node.primitive));
    lines += node.operands.empty() ? "\n" : fmt::format(" ({})\n", references(node.operands));
  }
  return fmt::format("{}return {}\n", lines, references(program.outputs));
}

}  // namespace rabbet::ir
