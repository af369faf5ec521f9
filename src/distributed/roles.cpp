#include "distributed/roles.hpp"

#include <ranges>
#include <set>
#include <unordered_map>

#include "base/algorithm.hpp"
#include "graph/subgraphs.hpp"

namespace rabbet::distributed {
namespace {

using graph::Node;
using graph::ValueId;
using Matrices = std::unordered_map<ValueId, std::array<std::int64_t, 2>>;

bool is_one_of(const Node& node, std::initializer_list<std::string_view> types) {
  return node.domain.empty() && contains(types, node.op_type) && !node.inputs.empty() &&
         node.outputs.size() == 1 && node.outputs.front() != graph::absent;
}

template <class T>
T attribute_of(const Node& node, std::string_view name) {
  const auto found = node.attributes.find(name);
  const T* value = found != node.attributes.end() ? std::get_if<T>(&found->second) : nullptr;
  return value != nullptr ? *value : T();
}

/// The shapes of the constant matrices, and of what exporters make of them before a product.
Matrices find_weights(const graph::Model& model, std::span<const Node* const> nodes) {
  Matrices weights;
  for (const ValueId id : count_to(model.values.size())) {
    const std::optional<Tensor>& constant = model.values[id].constant;
    if (constant && constant->shape.size() == 2) weights[id] = {constant->shape[0], constant->shape[1]};
  }
  for (const Node* node : nodes) {
    if (!is_one_of(*node, {"Cast", "DequantizeLinear", "Identity", "Transpose"}) ||
        !weights.contains(node->inputs[0]))
      continue;
    auto shape = weights[node->inputs[0]];
    using Ints = std::vector<std::int64_t>;
    if (node->op_type == "Transpose" && attribute_of<Ints>(*node, "perm") != Ints{0, 1})
      std::swap(shape[0], shape[1]);
    weights[node->outputs[0]] = shape;
  }
  return weights;
}

std::optional<Product> as_product(const Node& node, const Matrices& weights) {
  if (!is_one_of(node, {"Gemm", "MatMul"}) || node.inputs.size() < 2 || node.inputs[0] == graph::absent ||
      weights.contains(node.inputs[0]) || attribute_of<std::int64_t>(node, "transA") != 0)
    return std::nullopt;
  const auto shape = weights.find(node.inputs[1]);
  if (shape == weights.end()) return std::nullopt;
  const int depth_axis = attribute_of<std::int64_t>(node, "transB") != 0 ? 1 : 0;
  return Product{
      .depth_axis = depth_axis, .depth = shape->second[depth_axis], .columns = shape->second[1 - depth_axis]};
}

/// It has products of its own inside, which only ever feed another.
bool is_fused_attention(const Node& node) {
  return node.domain == "com.microsoft" && node.op_type == "Attention" && !node.outputs.empty() &&
         node.outputs.front() != graph::absent;
}

/// Where the elements of a value go, up to the next products with weights.
struct Reach {
  void merge(const Reach& other) {
    is_needed_whole |= other.is_needed_whole;
    // It is enough to tell one from many.
    for (const std::int32_t product : other.products) {
      if (products.size() < 2) products.insert(product);
    }
  }

  std::set<std::int32_t> products;
  bool is_needed_whole = false;
};

std::vector<Reach> find_reaches(const graph::Model& model, std::span<const Node* const> nodes,
                                const std::map<std::int32_t, Product>& products) {
  std::vector<Reach> reaches(model.values.size());
  const auto spread = [&](std::span<const ValueId> values, const Reach& reach) {
    for (const ValueId id : values) {
      if (id != graph::absent) reaches[id].merge(reach);
    }
  };
  const Reach whole{.is_needed_whole = true};
  spread(model.main.outputs, whole);
  for (const Node* node : nodes) {
    for (const graph::Graph* subgraph : subgraphs_of(*node)) {
      spread(subgraph->outputs, whole);
      spread(node->inputs, whole);
    }
  }
  for (const Node* node : std::views::reverse(nodes)) {
    if (is_one_of(*node, {"Shape", "Size"})) continue;
    const bool is_product = products.contains(node->id);
    if (is_product) spread(std::span(node->inputs).first(1), {{node->id}});
    for (const ValueId output : node->outputs) {
      if (output != graph::absent)
        spread(std::span(node->inputs).subspan(is_product ? 1 : 0), reaches[output]);
    }
  }
  return reaches;
}

}  // namespace

std::map<std::int32_t, Product> find_products(const graph::Model& model) {
  const std::vector<const Node*> nodes = graph::all_nodes(model.main);
  const Matrices weights = find_weights(model, nodes);
  std::map<std::int32_t, Product> products;
  for (const Node* node : nodes) {
    if (const auto product = as_product(*node, weights)) products[node->id] = *product;
  }
  const std::vector<Reach> reaches = find_reaches(model, nodes, products);
  for (const Node* node : nodes) {
    const auto product = products.find(node->id);
    const bool is_product = product != products.end();
    if (is_product ? product->second.role == Role::Sums : !is_fused_attention(*node)) continue;
    const Reach& reach = reaches[node->outputs.front()];
    if (reach.products.size() == 1) products[*reach.products.begin()].role = Role::Sums;
    // A product that nothing needs gets no collective, which would keep it alive.
    if (is_product && reach.products.size() <= 1 && !reach.is_needed_whole)
      product->second.role = Role::Feeds;
  }
  return products;
}

}  // namespace rabbet::distributed
