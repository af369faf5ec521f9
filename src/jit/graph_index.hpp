#pragma once

#include "jit/agenda.hpp"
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

  /// The values without which the node cannot start. Those that an If captures wait for its branch.
  std::vector<graph::ValueId> needs_of(const graph::Node& node) const;
  /// What a loop's body is handed. It makes the constants that it captures itself.
  std::vector<graph::ValueId> passed_captures(const graph::Node& node) const;
  /// The nodes that the graph's outputs need, but for the producers of constants.
  const Agenda& agenda_of(const graph::Graph& graph) const { return agendas_.at(&graph); }
  /// Null if the node is on none.
  const Agenda* agenda_with(std::int32_t node) const { return agendas_by_node_[node]; }

  /// The start of a graph whose inputs are its own and then `captures`.
  ResumePoint start_of(const graph::Graph& graph, std::span<const graph::ValueId> captures = {}) const;

 private:
  void note_inputs(const graph::Graph& graph);
  void note_agenda(const graph::Graph& graph);

  graph::Model model_;
  packages::Resolver packages_;
  std::vector<const graph::Node*> nodes_;
  std::vector<std::vector<graph::ValueId>> inputs_;
  std::vector<const graph::Node*> constant_producers_;
  std::unordered_map<const graph::Graph*, Agenda> agendas_;
  std::vector<const Agenda*> agendas_by_node_;
};

}  // namespace rabbet::jit
