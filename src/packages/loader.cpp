#include "packages/loader.hpp"

#include "base/error.hpp"
#include "base/log.hpp"

namespace rabbet::packages {

Loader::Loader(Installation installation) : catalog_(installation, Catalog::Purpose::Loading) {
  warn_of(catalog_.path().problems);
}

Resolution Loader::resolve(std::string_view name, Servers servers) const {
  Resolution resolution = catalog_.resolve(name, /*generated=*/false, servers);
  if (resolution.blocker)
    unsupported("{}, because a broken library comes first: {}", name, resolution.blocker->text());
  warn_of(resolution.problems);
  return resolution;
}

void Loader::warn_of(const std::vector<Problem>& problems) const {
  for (const Problem& problem : problems) {
    warned_.get(problem.text(), [&] {
      Log().warn(problem.text());
      return true;
    });
  }
}

}  // namespace rabbet::packages
