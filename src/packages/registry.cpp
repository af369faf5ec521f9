#include "packages/registry.hpp"

namespace rabbet::packages {

std::optional<Served> Registry::load(std::string_view name) const {
  const Resolution resolution = loader_.resolve(name);
  const Package* winner = resolution.winner;
  const Package* tiler = resolution.tiler;
  if (winner == nullptr) return std::nullopt;
  const Implementation main =
      winner->library ? load_from(*winner, *winner->library, name) : *find_builtin(name);
  return Served{main, tiler != nullptr ? load_from(*tiler, *tiler->tiling_library, name) : main};
}

Implementation Registry::load_from(const Package& package, const std::filesystem::path& library,
                                   std::string_view name) const {
  const auto load_all = [&] {
    return load_operators(package.name, library, *loader_.catalog().file(library).manifest);
  };
  return *find_among(libraries_.get(library.native(), load_all), name);
}

}  // namespace rabbet::packages
