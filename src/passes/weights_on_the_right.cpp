#include "passes/weights_on_the_right.hpp"

#include "ir/analysis.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {

using namespace ir;

Program put_weights_on_the_right(const Program& program, Assumptions& assumptions) {
  const std::vector<bool> constant = find_constants(program);
  return rewrite(program, assumptions, [&](Value value, NodeId original) {
    const auto* product = value.node().as<Contract>();
    const std::vector<NodeId>& factors = program[original].operands;
    if (product == nullptr || !program[original].is<Contract>() || !constant[factors[0]] ||
        constant[factors[1]])
      return value;
    return contract({value.operand(1), product->right}, {value.operand(0), product->left}, value.shape(),
                    product->extents, value.dtype());
  });
}

}  // namespace rabbet::passes
