#pragma once

#include <unordered_map>

#include "graph/graph.hpp"
#include "packages/executors.hpp"
#include "packages/loader.hpp"

namespace rabbet::packages {

/// The executors that one model has loaded, and the nodes that each has taken.
class Assignments {
 public:
  /// Loads the executors that the options name.
  Assignments(const Loader& loader, ExecutorOptions options);

  /// The executor that comes first for the operator, or null if kernels do. A collective always has one.
  const Executor* load_for(std::string_view name);

  /// Offers the node to that executor. Returns its reason if it declines.
  std::optional<Error> offer(const graph::Node& node);

  const Executor* executor_of(const graph::Node& node) const {
    const auto found = by_node_.find(node.id);
    return found != by_node_.end() ? found->second : nullptr;
  }
  std::span<const Executor* const> loaded() const { return loaded_; }
  /// Those that have taken a node.
  std::span<const Executor* const> employed() const { return employed_; }

 private:
  const Executor& load(const Package& package, std::string_view executor);

  const Loader& loader_;
  ExecutorOptions options_;
  std::optional<ExecutorClaim> claim_;
  std::map<std::string, const Executor*, std::less<>> by_operator_;
  std::unordered_map<std::int32_t, const Executor*> by_node_;
  std::vector<const Executor*> loaded_;
  std::vector<const Executor*> employed_;
};

}  // namespace rabbet::packages
