#pragma once

#include <memory>
#include <span>

#include "base/digest.hpp"
#include "base/platform.hpp"
#include "graph/graph.hpp"
#include "packages/launchable.hpp"

namespace rabbet::packages {

/// Says which package serves an operator. It reads the environment when it is made.
class Resolver {
 public:
  /// Whether a package serves the node, in place of an operator that Rabbet generates.
  bool serves(const graph::Node& node) const;

  /// Changes whenever other code would serve one of the nodes.
  Digest key_for(std::span<const graph::Node* const> nodes) const;

  std::unique_ptr<Launchable> tile(const graph::Node& node, std::span<const Argument> inputs,
                                   std::span<const Argument> outputs, const Platform& platform,
                                   int threads) const;
};

}  // namespace rabbet::packages
