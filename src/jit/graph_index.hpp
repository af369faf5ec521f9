#pragma once

#include "jit/resume_point.hpp"
#include "packages/resolver.hpp"

namespace rabbet::jit {

bool is_if(const graph::Node& node);

/// Fails if one of the model's files has been written in place since it was loaded.
void require_unchanged(const graph::Model& model);

/// A model, with what the tracer looks up in it.
class GraphIndex {
 public:
  /// Fails, naming them all, if there are operators that Rabbet lacks.
  explicit GraphIndex(graph::Model model, packages::Resolver packages = {});
  GraphIndex(const GraphIndex&) = delete;
  GraphIndex& operator=(const GraphIndex&) = delete;

  const graph::Model& model() const { return model_; }
  const packages::Resolver& packages() const { return packages_; }
  const graph::Node& node(std::int32_t id) const { return *nodes_[id]; }
  const std::string& name_of(graph::ValueId value) const { return model_.values[value].info.name; }
  std::string describe(std::int32_t node) const { return graph::describe(model_, *nodes_[node]); }

  /// Throws the error, with the name of the node before its message.
  [[noreturn]] void blame(std::int32_t node, const Error& error) const;

  /// The node's inputs, except that the shape of a scatter's result is read from the data that went into it.
  /// So `x[mask] = y` makes nothing wait that needs only the shape of x.
  const std::vector<graph::ValueId>& inputs_of(const graph::Node& node) const { return inputs_[node.id]; }

  /// The node that makes the value, if it does so from constants alone. Such a node is traced by each slice
  /// that needs it, so that a weight behind a Cast or a Transpose stays a weight.
  const graph::Node* constant_producer(graph::ValueId value) const { return constant_producers_[value]; }

  /// The other nodes that the graph's outputs need.
  std::vector<Task> tasks_of(const graph::Graph& graph) const;

  /// The start of a graph whose inputs are its own and then `captures`.
  ResumePoint start_of(const graph::Graph& graph, std::span<const graph::ValueId> captures = {}) const;

 private:
  void note_inputs(const graph::Graph& graph);

  graph::Model model_;
  packages::Resolver packages_;
  std::vector<const graph::Node*> nodes_;
  std::vector<std::vector<graph::ValueId>> inputs_;
  std::vector<const graph::Node*> constant_producers_;
};

}  // namespace rabbet::jit
