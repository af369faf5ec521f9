#include "distributed/tensor_parallel.hpp"

#include <utility>

#include "distributed/roles.hpp"
#include "graph/editing.hpp"
#include "ops/registry.hpp"
#include "packages/collective.hpp"

namespace rabbet::distributed {
namespace {

using graph::Node;
using graph::ValueId;
using Ints = std::vector<std::int64_t>;

constexpr std::int64_t slice_opset = 13;
/// Shares are whole vectors, where the axis is.
constexpr std::int64_t lanes = 16;

bool may_train(const graph::Model& model, const Node& dropout) {
  if (dropout.inputs.size() < 3 || dropout.inputs[2] == graph::absent) return false;
  const std::optional<Tensor>& mode = model.values[dropout.inputs[2]].constant;
  return !mode || mode->byte_count() != 1 || *static_cast<const char*>(mode->data) != 0;
}

bool draws_numbers(const graph::Model& model, const Node& node) {
  return ops::may_be_random(node) && (node.op_type != "Dropout" || may_train(model, node));
}

class Splitter {
 public:
  Splitter(graph::Model& model, const packages::PlaceInJob& place,
           const std::map<std::int32_t, Product>& products)
      : model_(model), place_(place), products_(products) {}

  void split(graph::Graph& graph) {
    for (Node& node : std::exchange(graph.nodes, {})) {
      edit_subgraphs(node, [&](graph::Graph& subgraph) { split(subgraph); });
      nodes_ = &graph.nodes;
      const auto product = products_.find(node.id);
      const Role role = product != products_.end() ? product->second.role : Role::Feeds;
      if (role == Role::Sums) {
        sum(std::move(node), product->second);
      } else if (role == Role::Gathers) {
        gather(std::move(node), product->second);
      } else if (draws_numbers(model_, node)) {
        broadcast(std::move(node));
      } else {
        graph.nodes.push_back(std::move(node));
      }
    }
  }

 private:
  Ints shares_of(std::int64_t size) const {
    const std::int64_t unit = size % lanes == 0 && size >= lanes * place_.count ? lanes : 1;
    const auto start = [&](int rank) { return size / unit * rank / place_.count * unit; };
    return map_to_vector(count_to(place_.count), [&](int rank) { return start(rank + 1) - start(rank); });
  }

  ValueId list(const Ints& numbers) {
    return add_constant(model_, Tensor::borrow(DType::I64, {std::ssize(numbers)}, numbers.data()));
  }
  ValueId part_named_after(ValueId whole) {
    return add_value(model_, "a rank's part of " + model_.values[whole].info.name);
  }

  ValueId own_share(ValueId whole, std::int64_t axis, std::int64_t size) {
    const Ints shares = shares_of(size);
    const std::int64_t start = std::reduce(shares.begin(), shares.begin() + place_.rank);
    nodes_->push_back({.id = model_.node_count++,
                       .op_type = "Slice",
                       .opset = slice_opset,
                       .inputs = {whole, list({start}), list({start + shares[place_.rank]}), list({axis})},
                       .outputs = {part_named_after(whole)}});
    return nodes_->back().outputs.front();
  }

  /// Adds the node with another output, and returns the one that it had.
  ValueId add_redirected(Node node) {
    const ValueId whole = node.outputs.front();
    node.outputs.front() = part_named_after(whole);
    nodes_->push_back(std::move(node));
    return whole;
  }

  Node& add_collective(std::string type, ValueId input, ValueId output) {
    return nodes_->emplace_back(Node{.id = model_.node_count++,
                                     .domain = std::string(packages::collective_domain),
                                     .op_type = std::move(type),
                                     .opset = 1,
                                     .inputs = {input},
                                     .outputs = {output}});
  }

  /// What the ranks compute alike must stay alike.
  void broadcast(Node node) {
    std::vector<std::pair<ValueId, ValueId>> drawn;
    for (ValueId& output : node.outputs) {
      if (output == graph::absent) continue;
      const ValueId whole = std::exchange(output, part_named_after(output));
      drawn.emplace_back(output, whole);
    }
    nodes_->push_back(std::move(node));
    for (const auto& [own, whole] : drawn) add_collective("Broadcast", own, whole);
  }

  void sum(Node node, const Product& product) {
    node.inputs[0] = own_share(node.inputs[0], -1, product.depth);
    node.inputs[1] = own_share(node.inputs[1], product.depth_axis, product.depth);
    if (node.op_type == "Gemm" && place_.rank > 0) node.inputs.resize(2);  // The bias counts once.
    const ValueId whole = add_redirected(std::move(node));
    add_collective("AllReduce", nodes_->back().outputs.front(), whole);
  }

  void gather(Node node, const Product& product) {
    const ValueId whole = add_redirected(std::move(node));
    Node& gather =
        add_collective("AllGather", own_share(nodes_->back().outputs.front(), -1, product.columns), whole);
    gather.inputs.push_back(list(shares_of(product.columns)));
    gather.attributes["axis"] = std::int64_t{-1};
  }

  graph::Model& model_;
  packages::PlaceInJob place_;
  const std::map<std::int32_t, Product>& products_;
  std::vector<Node>* nodes_ = nullptr;  ///< Of the graph being rebuilt.
};

}  // namespace

bool split_weights(graph::Model& model, const packages::PlaceInJob& place) {
  const std::map<std::int32_t, Product> products = find_products(model);
  if (place.count > 1) Splitter(model, place, products).split(model.main);
  return !products.empty();
}

}  // namespace rabbet::distributed
