#pragma once

#include "packages/implementation.hpp"
#include "packages/loader.hpp"

namespace rabbet::packages {

/// Rabbet's package operators by name, as the environment had them when it was made. Any number of threads
/// may use it. A library is loaded once, when an operator of it is first asked for.
class Registry {
 public:
  /// Null if no package has the operator.
  const Served* find(std::string_view name) const {
    const std::optional<Served>& served = served_.get(name, [&] { return load(name); });
    return served ? &*served : nullptr;
  }

  const Loader& loader() const { return loader_; }

 private:
  std::optional<Served> load(std::string_view name) const;
  Implementation load_from(const Package& package, const std::filesystem::path& library,
                           std::string_view name) const;

  Loader loader_{Installation::Rabbet};
  Memo<std::vector<Implementation>> libraries_;
  Memo<std::optional<Served>> served_;
};

}  // namespace rabbet::packages
