#pragma once

// How each matrix product with weights is best shared among ranks. It follows from what lies between them.

#include <map>

#include "graph/graph.hpp"

namespace rabbet::distributed {

enum class Role : std::uint8_t {
  /// Its result goes to a single later product, as queries do. A rank computes the columns that its share of
  /// that one needs, so nothing is exchanged.
  Feeds,
  /// That later product. A rank takes some rows of the weights, and the ranks add up their results.
  Sums,
  /// Its result is needed whole, as a KV cache and logits are. A rank computes some columns, and gets the
  /// rest.
  Gathers,
};

struct Product {
  Role role = Role::Gathers;
  int depth_axis = 0;  ///< Of the weights, which have two.
  std::int64_t depth = 0;
  std::int64_t columns = 0;
};

/// By the node's id, for the main graph and those nested in it.
std::map<std::int32_t, Product> find_products(const graph::Model& model);

}  // namespace rabbet::distributed
