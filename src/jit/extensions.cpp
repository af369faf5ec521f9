#include "jit/extensions.hpp"

#include "base/algorithm.hpp"

namespace rabbet::jit {

std::vector<runtime::Extension> mark_extensions(ir::Program& program, Assumptions& assumptions) {
  const Expr row_step = Expr::symbol(static_cast<int>(assumptions.guard().symbols.size()), {1, max_size});
  std::vector<runtime::Extension> extensions;
  for (const int output : count_to(program.outputs.size())) {
    ir::Node& node = program.nodes[program.outputs[output]];
    auto* concat = std::get_if<ir::Concat>(&node.primitive);
    // A string points to memory that does not outlive the call.
    if (concat == nullptr || node.dtype == DType::String) continue;
    const ir::Node& past = program[node.operands.front()];
    if (!past.is<ir::Input>() || assumptions.resolve(past.shape[concat->axis]).constant()) continue;
    concat->capacity = ceil_div(node.shape[concat->axis], row_step) * row_step;
    extensions.push_back({output, past.as<ir::Input>()->index, concat->axis});
  }
  return extensions;
}

}  // namespace rabbet::jit
