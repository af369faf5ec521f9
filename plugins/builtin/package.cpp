#include <array>

#include "operators.hpp"

/// Linked into Rabbet, so it needs no manifest, and leaves the name rabbet_package to others.
extern "C" const RabbetPackage* rabbet_builtin_package() {
  using namespace rabbet::builtin;
  static constexpr std::array operators{&non_max_suppression, &top_k, &unique};
  static constexpr RabbetPackage table{sizeof table, RABBET_ABI_VERSION, operators.size(), operators.data()};
  return &table;
}
