#include "distributed/editing.hpp"

#include "base/tensor.hpp"

namespace rabbet::distributed {

graph::ValueId add_value(graph::Model& model, std::string name) {
  model.values.push_back({{std::move(name)}});
  return static_cast<graph::ValueId>(model.values.size() - 1);
}

graph::ValueId add_constant(graph::Model& model, const Tensor& tensor) {
  const graph::ValueId id = add_value(model, "(a constant)");
  model.values[id].constant = dense_copy(tensor);
  return id;
}

void edit_subgraphs(graph::Node& node, const std::function<void(graph::Graph&)>& edit) {
  for (auto& [name, attribute] : node.attributes) {
    auto* subgraph = std::get_if<std::shared_ptr<const graph::Graph>>(&attribute);
    if (subgraph == nullptr) continue;
    auto copy = std::make_shared<graph::Graph>(**subgraph);
    edit(*copy);
    *subgraph = std::move(copy);
  }
}

}  // namespace rabbet::distributed
