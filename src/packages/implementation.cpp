#include "packages/implementation.hpp"

#include "base/algorithm.hpp"

extern "C" const RabbetPackage* rabbet_builtin_package();

namespace rabbet::packages {

std::vector<Implementation> builtin_operators() {
  const RabbetPackage& package = *rabbet_builtin_package();
  return map_to_vector(std::span(package.operators, package.operator_count),
                       [](const RabbetOperator* table) { return Implementation{"built-in", *table}; });
}

}  // namespace rabbet::packages
