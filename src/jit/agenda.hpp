#pragma once

#include <functional>
#include <unordered_map>

#include "jit/resume_point.hpp"

namespace rabbet::jit {

/// The nodes of one graph that have to run, in order. A slice looks only at those that it may be able to
/// start, and one task stands for the rest. So a cut costs the same however many nodes follow it.
class Agenda {
 public:
  using Needs = std::function<std::vector<graph::ValueId>(const graph::Node&)>;

  /// `needs_of` gives the values without which a node cannot start.
  Agenda(std::vector<const graph::Node*> nodes, const Needs& needs_of);

  /// Those that can start before any other has run, and then the rest.
  std::vector<Task> first_tasks() const;
  /// What the rest from `node` on turns into, once all before `horizon` may be able to start.
  std::vector<Task> unfold(std::int32_t node, int horizon) const;
  /// The position after the last node that was waiting for this one, and for no later one.
  int horizon_after(std::int32_t node) const { return horizons_[position_of(node)]; }
  /// Whether `node` or a later one reads the value.
  bool is_read_from(std::int32_t node, graph::ValueId value) const;
  /// It makes one of the graph's outputs.
  const graph::Node& last_node() const { return *nodes_.back(); }

 private:
  int position_of(std::int32_t node) const { return positions_.at(node); }
  std::vector<Task> tasks_between(int first, int horizon) const;

  std::vector<const graph::Node*> nodes_;
  std::unordered_map<std::int32_t, int> positions_;
  std::vector<int> horizons_;
  int first_horizon_ = 0;
  std::unordered_map<graph::ValueId, int> last_readers_;
};

}  // namespace rabbet::jit
