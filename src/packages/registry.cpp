#include "packages/registry.hpp"

namespace rabbet::packages {

std::optional<Served> Registry::load(std::string_view name) {
  for (const Implementation& implementation : builtin_operators()) {
    if (implementation.table.name == name) return Served{implementation, implementation};
  }
  return std::nullopt;
}

}  // namespace rabbet::packages
