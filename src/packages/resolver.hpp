#pragma once

#include <memory>
#include <span>

#include "base/digest.hpp"
#include "base/platform.hpp"
#include "graph/graph.hpp"
#include "packages/launchable.hpp"

namespace rabbet::packages {

struct Served;

/// The packages as one model sees them. It reads the environment when it is made.
class Resolver {
 public:
  Resolver();
  ~Resolver();

  /// Null unless a package serves the node, in place of any operator that Rabbet generates.
  const Served* find(const graph::Node& node) const;
  bool serves(const graph::Node& node) const { return find(node) != nullptr; }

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
