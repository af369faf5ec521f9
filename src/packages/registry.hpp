#pragma once

#include <optional>

#include "packages/implementation.hpp"
#include "packages/memo.hpp"

namespace rabbet::packages {

/// Operators by name. Any number of threads may use it.
class Registry {
 public:
  /// Null if no package has the operator.
  const Served* find(std::string_view name) const {
    const std::optional<Served>& served = served_.get(name, [&] { return load(name); });
    return served ? &*served : nullptr;
  }

 private:
  static std::optional<Served> load(std::string_view name);

  Memo<std::optional<Served>> served_;
};

}  // namespace rabbet::packages
