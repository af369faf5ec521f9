#include "passes/narrow_weights.hpp"

#include "ir/analysis.hpp"
#include "ir/elementwise.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// A smaller weight costs more to widen than to read.
constexpr std::int64_t min_elements = 1 << 16;

bool fits_bfloat16(const Tensor& tensor) {
  if (tensor.dtype != DType::F32 || tensor.element_count() < min_elements) return false;
  const std::int64_t count = tensor.element_count();
  for (std::int64_t i = 0; i < count; ++i) {
    if ((bits_at(tensor, i) & 0xffff) != 0) return false;
  }
  return true;
}

}  // namespace

Program narrow_weights(const Program& program, Assumptions& assumptions) {
  const std::vector<bool> constant = find_constants(program);
  return rewrite(program, assumptions, [&](Value value, NodeId original) {
    const auto* product = value.node().as<Contract>();
    if (product == nullptr || constant[original] || value.dtype() != DType::F32) return value;
    const auto [weights, index] = beneath_views({value.operand(1), product->right});
    const auto* source = weights.node().as<Constant>();
    if (source == nullptr || !fits_bfloat16(source->tensor)) return value;
    return contract({value.operand(0), product->left}, {cast(weights, DType::BF16), index}, value.shape(),
                    product->extents, DType::F32);
  });
}

}  // namespace rabbet::passes
