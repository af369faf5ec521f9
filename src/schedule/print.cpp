#include "shape/print.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"
#include "ir/number.hpp"
#include "schedule/stage.hpp"

namespace rabbet::schedule {
namespace {

using Kind = Term::Kind;

std::string text(const Expr& expr) { return rabbet::to_string(expr); }

std::string text(std::span<const Axis> axes) {
  return join(axes, ", ",
              [](const Axis& axis) { return fmt::format("i{} < {}", axis.id, text(axis.extent)); });
}

std::string text(const Term& term) {
  switch (term.kind) {
    case Kind::Literal: return ir::to_string(term.number);
    case Kind::Formula: return text(term.expr);
    case Kind::Seed: return "seed " + ir::to_string(term.number);
    case Kind::Apply: return std::string(name_of(term.op));
    case Kind::MultiplyAdd: return "multiply_add";
    case Kind::Check: return "check";
    case Kind::Bind: return fmt::format("bind i{}", term.id);
    case Kind::Load: return fmt::format("load b{}[{}]", term.id, text(term.expr));
    case Kind::Store: return fmt::format("store b{}[{}]", term.id, text(term.expr));
    case Kind::Reduce: return fmt::format("reduce {}", name_of(term.op));
    case Kind::Scan: break;
  }
  return fmt::format("scan {}", name_of(term.op));
}

}  // namespace

std::string to_string(const Stage& stage) {
  const std::string how =
      std::visit(Overloaded{
                     [](const Vectorized& v) {
                       return fmt::format("{} lanes along {}", v.lanes, v.along_inner ? "inner" : "columns");
                     },
                     [](const Tiled& tile) { return fmt::format("tiles of {}x{}", tile.rows, tile.panel()); },
                     [](const Packaged&) { return std::string("in a package"); },
                     [](const Ordered&) { return std::string("ordered"); },
                 },
                 stage.strategy);
  std::string lines = fmt::format("rows [{}] columns [{}] inner [{}], {}{}\n", text(stage.row_axes()),
                                  text(std::span(stage.axes).subspan(stage.row_rank)), text(stage.inner), how,
                                  stage.step ? ", at each step" : "");
  for (const TermId id : count_to(stage.terms.size())) {
    const Term& term = stage[id];
    lines += fmt::format("  t{}: {} = {}", id, name_of(term.dtype), text(term));
    for (const TermId operand : term.operands) lines += fmt::format(" t{}", operand);
    lines += term.valid == 1 ? "\n" : fmt::format(" if {}\n", text(term.valid));
  }
  return lines;
}

std::string to_string(const Plan& plan) {
  constexpr std::array kinds{"input", "output", "temporary", "source", "weight"};
  std::string lines;
  for (const BufferId id : count_to(plan.buffers.size())) {
    const Buffer& buffer = plan.buffers[id];
    lines += fmt::format("b{}: {} of {} {}\n", id, kinds.at(static_cast<int>(buffer.kind)),
                         text(buffer.elements), name_of(buffer.dtype));
  }
  for (const Stage& stage : plan.setup) lines += "once: " + to_string(stage);
  for (const Stage& stage : plan.stages) lines += to_string(stage);
  return lines;
}

}  // namespace rabbet::schedule
