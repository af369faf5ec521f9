#include "graph/editing.hpp"

#include "base/tensor.hpp"

namespace rabbet::graph {

ValueId add_value(Model& model, std::string name) {
  model.values.push_back({{std::move(name)}});
  return static_cast<ValueId>(model.values.size() - 1);
}

ValueId add_constant(Model& model, const Tensor& tensor) {
  const ValueId id = add_value(model, "(a constant)");
  model.values[id].constant = dense_copy(tensor);
  return id;
}

void edit_subgraphs(Node& node, const std::function<void(Graph&)>& edit) {
  for (auto& [name, attribute] : node.attributes) {
    auto* subgraph = std::get_if<std::shared_ptr<const Graph>>(&attribute);
    if (subgraph == nullptr) continue;
    auto copy = std::make_shared<Graph>(**subgraph);
    edit(*copy);
    *subgraph = std::move(copy);
  }
}

}  // namespace rabbet::graph
