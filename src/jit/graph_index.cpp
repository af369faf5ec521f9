#include "jit/graph_index.hpp"

#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "graph/subgraphs.hpp"
#include "jit/host_operators.hpp"
#include "ops/registry.hpp"

namespace rabbet::jit {
namespace {

void refuse_unknown_operators(const graph::Model& model, std::span<const graph::Node* const> nodes,
                              const packages::Resolver& packages) {
  std::set<std::string> unknown;
  for (const graph::Node* node : nodes) {
    if (is_if(*node) || runs_on_host(*node) || ops::is_supported(*node) || packages.serves(*node)) continue;
    unknown.insert(fmt::format("{}{}{} (opset {})", node->domain, node->domain.empty() ? "" : ".",
                               node->op_type, node->opset));
  }
  if (!unknown.empty()) unsupported("operators in {}: {}", model.label, join(unknown, ", ", std::identity()));
}

}  // namespace

bool is_if(const graph::Node& node) { return node.domain.empty() && node.op_type == "If"; }

void require_unchanged(const graph::Model& model) {
  for (const auto& file : model.files) {
    if (file->was_overwritten())
      invalid_model("'{}' was overwritten after it was loaded: load it again", file->path().string());
  }
}

GraphIndex::GraphIndex(graph::Model model, packages::Resolver packages)
    : model_(std::move(model)),
      packages_(std::move(packages)),
      nodes_(model_.node_count),
      inputs_(model_.node_count),
      constant_producers_(model_.values.size()),
      agendas_by_node_(model_.node_count) {
  const std::vector<const graph::Node*> nodes = graph::all_nodes(model_.main);
  refuse_unknown_operators(model_, nodes, packages_);

  const auto is_constant = [&](graph::ValueId value) {
    return value == graph::absent || model_.values[value].constant || constant_producers_[value] != nullptr;
  };
  for (const graph::Node* node : nodes) {
    nodes_[node->id] = node;
    if (is_if(*node) || runs_on_host(*node) || ops::may_be_random(*node) || packages_.serves(*node) ||
        !std::ranges::all_of(node->inputs, is_constant))
      continue;
    for (const graph::ValueId output : node->outputs) {
      if (output != graph::absent) constant_producers_[output] = node;
    }
  }
  std::vector<const graph::Graph*> graphs{&model_.main};
  for (const graph::Node* node : nodes) append(graphs, subgraphs_of(*node));
  for (const graph::Graph* graph : graphs) {
    note_inputs(*graph);
    note_agenda(*graph);
  }
}

void GraphIndex::blame(std::int32_t node, const Error& error) const {
  throw Error(error.kind(), fmt::format("{}: {}", describe(node), error.what()));
}

void GraphIndex::note_inputs(const graph::Graph& graph) {
  std::unordered_map<graph::ValueId, graph::ValueId> shaped_like;
  for (const graph::Node& node : graph.nodes) {
    inputs_[node.id] = node.inputs;
    if (!node.domain.empty() || node.inputs.empty() || node.outputs.empty()) continue;
    const auto known = shaped_like.find(node.inputs.front());
    const graph::ValueId origin = known == shaped_like.end() ? node.inputs.front() : known->second;
    if (node.op_type == "Shape" || node.op_type == "Size") inputs_[node.id].front() = origin;
    if (node.op_type.starts_with("Scatter")) shaped_like[node.outputs.front()] = origin;
  }
}

std::vector<graph::ValueId> GraphIndex::passed_captures(const graph::Node& node) const {
  std::vector<graph::ValueId> captures = node.captures;
  std::erase_if(captures, [&](graph::ValueId id) { return constant_producer(id) != nullptr; });
  return captures;
}

std::vector<graph::ValueId> GraphIndex::needs_of(const graph::Node& node) const {
  std::vector<graph::ValueId> needs = inputs_of(node);
  if (runs_on_host(node)) append(needs, passed_captures(node));
  std::erase(needs, graph::absent);
  return needs;
}

void GraphIndex::note_agenda(const graph::Graph& graph) {
  std::unordered_set<graph::ValueId> needed(graph.outputs.begin(), graph.outputs.end());
  const auto is_wanted = [&](graph::ValueId value) {
    return value != graph::absent && needed.contains(value) && constant_producers_[value] == nullptr;
  };
  std::vector<const graph::Node*> nodes;
  for (const graph::Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, is_wanted)) continue;
    nodes.push_back(&node);
    needed.insert(inputs_of(node).begin(), inputs_of(node).end());
    needed.insert(node.captures.begin(), node.captures.end());
  }
  std::ranges::reverse(nodes);
  const auto needs = [&](const graph::Node& node) { return needs_of(node); };
  const Agenda& agenda = agendas_.try_emplace(&graph, nodes, needs).first->second;
  for (const graph::Node* node : nodes) agendas_by_node_[node->id] = &agenda;
}

ResumePoint GraphIndex::start_of(const graph::Graph& graph, std::span<const graph::ValueId> captures) const {
  ResumePoint start{.tasks = agenda_of(graph).first_tasks(),
                    .outputs = graph.outputs,
                    .takes_model_inputs = &graph == &model_.main};
  std::vector<graph::ValueId> inputs = graph.inputs;
  append(inputs, captures);
  for (const int position : count_to(inputs.size())) start.live[inputs[position]] = position;
  return start;
}

}  // namespace rabbet::jit
