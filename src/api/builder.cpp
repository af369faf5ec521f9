#include "rabbet/builder.hpp"

#include <utility>

#include "api/errors.hpp"
#include "base/algorithm.hpp"
#include "base/digest.hpp"
#include "base/dtype.hpp"
#include "base/tensor.hpp"
#include "jit/engine.hpp"
#include "jit/single_operator.hpp"
#include "ops/registry.hpp"

namespace rabbet {
namespace {

Digest digest_of_attribute(const graph::Attribute& attribute) {
  const Digest value = std::visit(
      Overloaded{
          [](const auto& plain) { return digest_of(plain); },
          [](const Tensor& tensor) { return digest_of(tensor.dtype, tensor.shape, bytes_of(tensor)); },
          [](const std::shared_ptr<const graph::Graph>&) -> Digest { bug("a built node has a graph"); },
      },
      attribute);
  return digest_of(attribute.index(), value);
}

/// All of a graph but its constants' elements. The disk cache takes it in place of a file's bytes.
Digest digest_of_structure(const graph::Model& model) {
  Hasher hash;
  hash(model.main.inputs, model.main.outputs, model.values.size());
  for (const auto& [info, constant] : model.values) {
    hash(info.name, info.dtype, info.shape.has_value(), constant.has_value());
    if (info.shape) hash(map_to_vector(*info.shape, &Dimension::size));
    if (constant) hash(constant->dtype, constant->shape);
  }
  for (const graph::Node& node : model.main.nodes) {
    hash(node.name, node.domain, node.op_type, node.inputs, node.outputs, node.attributes.size());
    for (const auto& [name, attribute] : node.attributes) hash(name, digest_of_attribute(attribute));
  }
  return hash.digest();
}

}  // namespace

struct GraphBuilder::State {
  Value define(graph::Value value) {
    model.values.push_back(std::move(value));
    return static_cast<Value>(model.values.size() - 1);
  }

  Value checked(Value value) const {
    if (value < 0 || value >= std::ssize(model.values)) invalid_model("{} is no value of this graph", value);
    return value;
  }

  graph::Model model;
  std::shared_ptr<jit::WeightStore> weights = std::make_shared<jit::WeightStore>();
};

GraphBuilder::GraphBuilder(std::string label) : state_(std::make_unique<State>()) {
  state_->model.label = std::move(label);
}
GraphBuilder::GraphBuilder(GraphBuilder&&) noexcept = default;
GraphBuilder& GraphBuilder::operator=(GraphBuilder&&) noexcept = default;
GraphBuilder::~GraphBuilder() = default;

GraphBuilder::Value GraphBuilder::input(TensorInfo info) {
  if (!info.dtype) invalid_model("input '{}': it has no element type", info.name);
  return state_->model.main.inputs.emplace_back(state_->define({std::move(info)}));
}

GraphBuilder::Value GraphBuilder::constant(const Tensor& tensor) {
  // Strings and items are addresses, which cannot be compiled in or cached.
  if (tensor.dtype == DType::String || !is_tensor(tensor.dtype))
    unsupported("a constant of type {}", name_of(tensor.dtype));
  const bool borrows = tensor.is_dense() && tensor.byte_count() > graph::owned_constant_bytes;
  const Tensor dense = borrows ? tensor : dense_copy(tensor);
  state_->model.sources.push_back(bytes_of(dense));
  return state_->define({.constant = dense});
}

std::vector<GraphBuilder::Value> GraphBuilder::add(const Node& node) {
  graph::Node added = jit::node_for(node.op, node.attributes, node.outputs);
  added.name = node.name;
  for (const auto& input : node.inputs)
    added.inputs.push_back(input ? state_->checked(*input) : graph::absent);
  added.outputs = map_to_vector(count_to(node.outputs), [&](int) { return state_->define({{node.name}}); });
  added.id = state_->model.node_count++;
  return state_->model.main.nodes.emplace_back(std::move(added)).outputs;
}

void GraphBuilder::output(Value value, TensorInfo info) {
  // A value of its own, since this one may have a name already.
  const Value named = add({.op = "Identity", .inputs = {value}}).front();
  state_->model.values[named].info = std::move(info);
  state_->model.main.outputs.push_back(named);
}

void GraphBuilder::share_weights_with(const Model& other) { state_->weights = other.engine_->weights(); }

Model GraphBuilder::build(const Options& options) {
  State built = std::exchange(*state_, {{.label = state_->model.label}});
  graph::Model& model = built.model;
  model.sources.emplace(model.sources.begin());  // In place of a file.
  const auto structure = std::make_shared<Digest>(digest_of_structure(model));
  model.sources.push_back(std::as_bytes(std::span(structure.get(), 1)));
  model.memory = structure;
  return translating_errors(
      [&] { return Model(std::make_unique<jit::Engine>(std::move(model), options, built.weights)); });
}

}  // namespace rabbet
