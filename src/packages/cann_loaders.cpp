#include "packages/cann_loaders.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/algorithm.hpp"
#include "base/text.hpp"
#include "packages/dependencies.hpp"

namespace rabbet::packages {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
using Origin = Package::Origin;

/// Takes the last line if none starts with the key, and trims nothing.
Names vendors_verbatim(Names lines) {
  constexpr std::string_view key = "load_priority=";
  if (lines.size() > 1 && lines.back().empty()) lines.pop_back();
  const auto line =
      std::ranges::find_if(lines, [&](const std::string& text) { return text.starts_with(key); });
  return split(line != lines.end() ? line->substr(key.size()) : lines.back(), ',');
}

Names vendors_of_first_line(Names lines) {
  const std::size_t equals = lines.front().find('=');
  if (equals == std::string::npos) return {};
  return map_to_vector(split(lines.front().substr(equals + 1), ','),
                       [](const std::string& name) { return std::string(trim(name)); });
}

struct Rules {
  const char* loader;
  Names (*vendors)(Names lines);
  bool checks_owner = false;
  bool knows_one_built_in = false;
};

constexpr std::array all_rules{
    Rules{"torch_npu", vendors_verbatim, /*checks_owner=*/true},
    Rules{"MindIE", vendors_verbatim, /*checks_owner=*/false, /*knows_one_built_in=*/true},
    Rules{"GE", vendors_of_first_line}};

bool is_owned_by_user_or_root(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_uid == 0 || status.st_uid == getuid());
}

class Simulation {
 public:
  Simulation(const Catalog& catalog, const Rules& rules) : catalog_(catalog), rules_(rules) {
    add_all(Origin::Custom);
    if (const auto& config = catalog.path().config) add_vendors(*config);
    add_all(Origin::BuiltIn);
  }

  /// Each phase is looked up by itself, with dlsym.
  std::optional<fs::path> library_for(const std::string& symbol) {
    for (const Package* package : order_) {
      const fs::path& library = *package->library;
      const auto defect = catalog_.defect_of(library);
      const auto holder = holder_of(library, symbol);
      if (defect && (holder || !catalog_.file(library).exports)) {
        note(fmt::format("it silently passes over '{}' ({})", library.string(), defect->reason));
      } else if (!holder) {
        continue;
      } else if (rules_.checks_owner && !is_owned_by_user_or_root(library)) {
        note(fmt::format("it skips '{}', which is neither this user's nor root's", library.string()));
      } else if (rules_.knows_one_built_in && package->origin == Origin::BuiltIn &&
                 library.filename() != "libopapi.so") {
        note("of the built-in libraries it knows only libopapi.so");
      } else {
        if (holder != library)
          note(fmt::format("dlsym also searches what '{}' depends on", library.string()));
        return holder;
      }
    }
    return std::nullopt;
  }

  void note(const std::string& cause) { intern(causes_, cause); }
  const Names& causes() const { return causes_; }

 private:
  void add_all(Origin origin) {
    for (const Package& package : catalog_.path().packages) {
      if (package.origin == origin && package.library) order_.push_back(&package);
    }
  }

  void add_vendors(const fs::path& config) {
    const Names names = rules_.vendors(split(read_file(config), '\n'));
    Names ours;
    Names theirs;
    for (const Package& package : catalog_.path().packages) {
      if (package.origin == Origin::Vendor && package.library) ours.push_back(package.name);
    }
    for (const std::string& name : names) {
      for (const auto* packages : {&catalog_.path().packages, &catalog_.path().unlisted}) {
        for (const Package& package : *packages) {
          if (package.origin != Origin::Vendor || package.name != name || !package.library) continue;
          order_.push_back(&package);
          intern(theirs, name);
        }
      }
    }
    if (ours != theirs)
      note(fmt::format("it reads the vendors in config.ini as [{}]",
                       join(names, ", ", [](const std::string& name) { return fmt::format("{:?}", name); })));
  }

  std::optional<fs::path> holder_of(const fs::path& library, const std::string& symbol) const {
    std::vector<fs::path> searched{library};
    append(searched, dependencies_of(library).found);
    for (const fs::path& path : searched) {
      const auto& exports = catalog_.file(path).exports;
      if (exports && exports->contains(symbol)) return path;
    }
    return std::nullopt;
  }

  const Catalog& catalog_;
  const Rules& rules_;
  std::vector<const Package*> order_;
  Names causes_;
};

std::string text_of(const std::optional<fs::path>& library) {
  return library ? "'" + library->string() + "'" : "nowhere";
}

}  // namespace

std::vector<Disagreement> cann_disagreements(const Catalog& catalog, const std::string& name,
                                             const Resolution& resolution) {
  const std::optional<fs::path> ours =
      resolution.winner != nullptr ? resolution.winner->library : std::nullopt;
  std::vector<Disagreement> disagreements;
  for (const Rules& rules : all_rules) {
    Simulation loader(catalog, rules);
    const auto first = loader.library_for(name + std::string(first_phase_suffix));
    const auto second = loader.library_for(name);
    if (first == ours && second == ours) continue;
    std::string outcome = first ? "would take it from " + text_of(first) : "would not find it";
    if (first != second) {
      outcome = fmt::format("would take the first phase from {} and the second from {}", text_of(first),
                            text_of(second));
      loader.note("it looks up each phase by itself");
    }
    disagreements.push_back({rules.loader, outcome, loader.causes()});
  }
  return disagreements;
}

}  // namespace rabbet::packages
