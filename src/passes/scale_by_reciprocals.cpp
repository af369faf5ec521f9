#include "passes/scale_by_reciprocals.hpp"

#include <cmath>

#include "ir/elementwise.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {

using namespace ir;

Program scale_by_reciprocals(const Program& program, Assumptions& assumptions) {
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    if (value.dtype() != DType::F32 || !applies(value, Op::Div) ||
        !beneath_views(value.operand(0)).node().is<Contract>())
      return value;
    const double divisor = std::get<double>(literal_of(value.operand(1)).value_or(0.0));
    if (!(divisor > 1 && divisor < 1024)) return value;
    const bool is_exact = divisor == std::exp2(std::ilogb(divisor));
    // Dividing by a round number can give whole numbers, and those must stay whole.
    const bool is_round = std::fmod(divisor, 0x1p-8) == 0;
    return is_exact || !is_round ? value.operand(0) * (1 / divisor) : value;
  });
}

}  // namespace rabbet::passes
