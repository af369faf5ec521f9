#include "packages/resolver.hpp"

#include "base/error.hpp"

namespace rabbet::packages {

// NOLINTBEGIN(readability-convert-member-functions-to-static)
bool Resolver::serves(const graph::Node&) const { return false; }
Digest Resolver::key_for(std::span<const graph::Node* const>) const { return {}; }

std::unique_ptr<Launchable> Resolver::tile(const graph::Node& node, std::span<const Argument>,
                                           std::span<const Argument>, const Platform&, int) const {
  unsupported("no package serves {}", node.op_type);
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace rabbet::packages
