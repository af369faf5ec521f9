#pragma once

#include "packages/catalog.hpp"

namespace rabbet::packages {

/// A catalog for those who go on to load the winner. What it passes over goes to the log, once.
class Loader {
 public:
  explicit Loader(Installation installation);

  const Catalog& catalog() const { return catalog_; }

  /// Throws if a broken library comes first.
  Resolution resolve(std::string_view name, Servers servers = Servers::Kernels) const;

 private:
  void warn_of(const std::vector<Problem>& problems) const;

  Catalog catalog_;
  Memo<bool> warned_;
};

}  // namespace rabbet::packages
