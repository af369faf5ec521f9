#pragma once

#include <memory>
#include <span>

#include "base/digest.hpp"
#include "base/platform.hpp"
#include "graph/graph.hpp"
#include "packages/launchable.hpp"
#include "rabbet/options.hpp"

namespace rabbet::packages {

class Assignments;
struct Executor;
struct Served;

/// This process among those of a job.
struct PlaceInJob {
  int rank = 0;
  int count = 1;
};

/// The packages as one model sees them. It reads the environment when it is made.
class Resolver {
 public:
  Resolver();
  explicit Resolver(const ExecutorOptions& options);
  Resolver(Resolver&&) noexcept;
  ~Resolver();

  /// Whether a package or an executor serves the node, in place of any operator that Rabbet generates.
  bool serves(const graph::Node& node) const;
  /// The package's operator, or else the one that would serve the node on strings, or null.
  const Served* find(const graph::Node& node) const;
  /// Null unless the node has been offered to an executor, and taken. That comes before `find`.
  const Executor* executor_of(const graph::Node& node) const;

  Assignments& assignments();
  /// The executors that have taken a node.
  std::span<const Executor* const> executors() const;
  PlaceInJob place() const;

  /// Changes whenever other code would serve one of the nodes.
  Digest key_for(std::span<const graph::Node* const> nodes) const;

  /// `outputs` has those that the kernel writes, and then any counters. A float among the inputs' values is
  /// the bits of a double.
  std::unique_ptr<Launchable> tile(const graph::Node& node, std::span<const Argument> inputs,
                                   std::span<const Argument> outputs, const Platform& platform,
                                   int threads) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace rabbet::packages
