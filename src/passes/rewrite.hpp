#pragma once

#include <cstring>
#include <functional>

#include "ir/compute.hpp"

namespace rabbet::passes {

/// A rule that recurses into operands stops here: a chain may be as long as the graph.
inline constexpr int max_pattern_depth = 32;

/// Given a node whose operands have been rewritten, returns it or what is to stand for it.
using Rule = std::function<ir::Value(ir::Value value, ir::NodeId original)>;

/// Builds the program anew, node by node. Sizes that were assumed equal become the same, equal nodes are
/// shared, and those that nothing needs go.
ir::Program rewrite(const ir::Program& program, Assumptions& assumptions, const Rule& rule = {});

/// Likewise, for a rule that asks how many users the nodes of the new program had in the old.
ir::Program rewrite_knowing_users(const ir::Program& program, Assumptions& assumptions,
                                  const std::function<ir::Value(ir::Value value, ir::NodeId original,
                                                                const std::vector<int>& users)>& rule);

/// The same elements, read from beneath the views that have no condition.
ir::Factor beneath_views(ir::Factor factor);
ir::Value beneath_views(ir::Value value);

/// Whether it is a literal 0, of any dtype.
bool is_zero(ir::Value value);

/// The bits of an element of a dense float32 tensor, which may lie anywhere in the model's file.
inline std::uint32_t bits_at(const Tensor& tensor, std::int64_t offset) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, static_cast<const std::byte*>(tensor.data) + 4 * offset, sizeof bits);
  return bits;
}
/// Of a dense float32 tensor.
bool is_finite(const Tensor& tensor);
/// Whether it is a finite float32 constant, beneath the views and the exact narrowing that passes leave.
bool is_finite_weight(ir::Value value);

/// For each node, whether it is a contraction of a tensor that varies with, on its right, a constant.
std::vector<bool> find_products_with_weights(const ir::Program& program);
/// Whether it is a contraction whose left factor and whose sums are float32.
bool is_float32_product(ir::Value value);

/// Whether the index moves with any of the axes that a contraction sums over.
bool is_summed(std::span<const Expr> index, ir::Value product);

/// Of a contraction: how many results share each element of the left factor, windows aside.
Expr columns_of(ir::Value product);

/// Of a concat that only puts zeros around one of its operands, that operand.
std::optional<ir::Value> within_border(ir::Value value);
/// The same border around another tensor of the same shape, and made of the scalar `fill`.
ir::Value with_border_of(ir::Value bordered, ir::Value inside, ir::Value fill);

}  // namespace rabbet::passes
