#include "passes/round_factors.hpp"

#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// With fewer, rounding an element takes longer than its products.
constexpr std::int64_t min_columns = 16;

/// Beneath views and borders, so that whatever computes the tensor also rounds it.
Value rounded(Value value, int depth = 0) {
  if (depth == max_pattern_depth) return cast(value, DType::BF16);
  if (const auto* seen = value.node().as<View>(); seen != nullptr && seen->valid == 1)
    return view(rounded(value.operand(0), depth + 1), value.shape(), seen->index);
  if (const auto inside = within_border(value))
    return with_border_of(value, rounded(*inside, depth + 1), value.builder().literal(0, DType::BF16));
  return cast(value, DType::BF16);
}

}  // namespace

Program round_factors(const Program& program, Assumptions& assumptions, const Platform& platform) {
  const std::vector<bool> has_weights = find_products_with_weights(program);
  return rewrite(program, assumptions, [&](Value value, NodeId original) {
    if (!has_weights[original] || !is_float32_product(value)) return value;
    const auto* product = value.node().as<Contract>();
    const Value left = value.operand(0);
    // The transforms of a fast convolution would amplify the error.
    if (left.node().is<Stack>() || columns_of(value).constant().value_or(0) < min_columns) return value;
    return contract({platform.has_bf16_dots ? rounded(left) : left, product->left},
                    {rounded(value.operand(1)), product->right}, value.shape(), product->extents,
                    value.dtype());
  });
}

}  // namespace rabbet::passes
