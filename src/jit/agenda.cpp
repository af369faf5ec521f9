#include "jit/agenda.hpp"

#include "base/algorithm.hpp"

namespace rabbet::jit {

Agenda::Agenda(std::vector<const graph::Node*> nodes, const Needs& needs_of)
    : nodes_(std::move(nodes)), horizons_(nodes_.size()) {
  std::unordered_map<graph::ValueId, int> producers;
  for (const int position : count_to(nodes_.size())) {
    const graph::Node& node = *nodes_[position];
    positions_[node.id] = position;
    int latest = -1;
    for (const graph::ValueId input : needs_of(node)) {
      if (const auto producer = producers.find(input); producer != producers.end())
        latest = std::max(latest, producer->second);
      last_readers_[input] = position;
    }
    for (const graph::ValueId capture : node.captures) last_readers_[capture] = position;
    (latest < 0 ? first_horizon_ : horizons_[latest]) = position + 1;
    for (const graph::ValueId output : node.outputs) producers[output] = position;
  }
}

std::vector<Task> Agenda::tasks_between(int first, int horizon) const {
  std::vector<Task> tasks;
  for (int position = first; position < horizon; ++position) tasks.push_back({nodes_[position]->id});
  if (horizon < std::ssize(nodes_)) tasks.push_back({nodes_[horizon]->id, Task::Part::Rest});
  return tasks;
}

std::vector<Task> Agenda::first_tasks() const { return tasks_between(0, first_horizon_); }

std::vector<Task> Agenda::unfold(std::int32_t node, int horizon) const {
  return tasks_between(position_of(node), std::max(position_of(node), horizon));
}

bool Agenda::is_read_from(std::int32_t node, graph::ValueId value) const {
  const auto reader = last_readers_.find(value);
  return reader != last_readers_.end() && reader->second >= position_of(node);
}

}  // namespace rabbet::jit
