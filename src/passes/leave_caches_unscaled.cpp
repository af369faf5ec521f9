#include "passes/leave_caches_unscaled.hpp"

#include "ir/elementwise.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// Up to 1 a scale cannot make the queries overflow, and down to this it loses them no more than subnormals.
constexpr double least_scale = 0x1p-8;

bool is_cache(Value value) {
  const auto* concat = value.node().as<Concat>();
  return concat != nullptr && concat->capacity.has_value();
}

}  // namespace

Program leave_caches_unscaled(const Program& program, Assumptions& assumptions) {
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    const auto* product = value.node().as<Contract>();
    if (product == nullptr || value.dtype() != DType::F32) return value;
    const auto [scaled, index] = beneath_views({value.operand(1), product->right});
    if (!applies(scaled, Op::Mul) || scaled.dtype() != DType::F32 ||
        !is_cache(beneath_views(scaled.operand(0))))
      return value;
    const double scale = std::get<double>(literal_of(scaled.operand(1)).value_or(0.0));
    if (scale < least_scale || scale > 1) return value;
    return contract({value.operand(0) * scale, product->left}, {scaled.operand(0), index}, value.shape(),
                    product->extents, value.dtype());
  });
}

}  // namespace rabbet::passes
