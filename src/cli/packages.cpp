// `rabbet packages` and `rabbet which`. They read files, and load no package.

#include <set>

#include "api/built_in.hpp"
#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "cli/json.hpp"
#include "cli/package_commands.hpp"
#include "packages/cann_loaders.hpp"
#include "packages/implementation.hpp"

namespace rabbet::cli {
namespace {

using namespace packages;
using Path = std::optional<std::filesystem::path>;
using Verdict = Resolution::Verdict;

constexpr std::size_t most_names_printed = 30;

Catalog catalog_for(const SearchArguments& arguments) {
  return {arguments.cann ? Installation::Cann : Installation::Rabbet, Catalog::Purpose::Diagnosing};
}

Path library_of(const Package& package) {
  return package.origin == Package::Origin::Linked ? library_path() : package.library;
}

Json as_json(const Path& path) { return path ? Json(path->string()) : Json(); }

Json as_json(const std::vector<Problem>& problems) {
  return map_to_vector(problems, [](const Problem& problem) {
    return Json{{"path", problem.path.string()}, {"reason", problem.reason}, {"mend", problem.mend}};
  });
}

void print(const std::vector<Problem>& problems) {
  if (!problems.empty()) fmt::print("\nproblems:\n");
  for (const Problem& problem : problems)
    fmt::print("  {}\n    {}\n    mend: {}\n", problem.path.string(), problem.reason, problem.mend);
}

std::string title_of(const Package& package) {
  return fmt::format("{} ({})", package.name, to_string(package.origin));
}

std::string_view without_phase(std::string_view name) {
  return name.ends_with(first_phase_suffix) ? name.substr(0, name.size() - first_phase_suffix.size()) : name;
}

std::set<std::string> operators_in(const Catalog& catalog, const Path& library) {
  std::set<std::string> names;
  if (!library) return names;
  const ElfFile& file = catalog.file(*library);
  if (file.manifest) {
    for (const auto& [name, entry] : file.manifest->operators) names.insert(name);
  } else if (file.exports && catalog.path().installation == Installation::Cann) {
    for (const std::string& name : *file.exports) {
      if (file.exports->contains(name + std::string(first_phase_suffix))) names.insert(name);
    }
  }
  return names;
}

std::set<std::string> operators_of(const Catalog& catalog, const Package& package) {
  std::set<std::string> names = operators_in(catalog, package.library);
  if (package.origin != Package::Origin::Linked) return names;
  for (const Implementation& entry : builtin_operators()) names.insert(entry.table.name);
  return names;
}

std::vector<Problem> problems_of(const Catalog& catalog) {
  std::vector<Problem> problems = catalog.path().problems;
  for (const Package& package : catalog.path().packages) {
    for (const Path& library : {package.library, package.tiling_library}) {
      if (const auto defect = library ? catalog.defect_of(*library) : std::nullopt)
        problems.push_back(*defect);
    }
  }
  for (const Package& vendor : catalog.path().unlisted) {
    if (vendor.library || vendor.tiling_library) problems.push_back(as_unlisted(vendor));
  }
  return problems;
}

void print_library(std::string_view label, const Path& library, const std::set<std::string>& names) {
  if (!library) return;
  fmt::print("  {}: {}\n", label, library->string());
  if (names.size() > most_names_printed) {
    fmt::print("    {} operators\n", names.size());
  } else if (!names.empty()) {
    fmt::print("    {}\n", join(names, ", ", std::identity()));
  }
}

/// The domain may be left out, where only one has an operator of that name.
std::string full_name(const Catalog& catalog, const std::string& name) {
  if (catalog.path().installation == Installation::Cann) return std::string(without_phase(name));
  std::set<std::string> matches;
  for (const auto* packages : {&catalog.path().packages, &catalog.path().unlisted}) {
    for (const Package& package : *packages) {
      for (const std::string& known : operators_of(catalog, package)) {
        if (known == name || known.ends_with("." + name)) matches.insert(known);
      }
    }
  }
  return matches.size() == 1 && !generates(name) ? *matches.begin() : name;
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"wins", "shadowed", "absent", "passed over", "broken"};
  return names[static_cast<std::size_t>(verdict)];
}

struct Answer {
  Path winner() const { return resolution.winner != nullptr ? library_of(*resolution.winner) : std::nullopt; }
  Path tiling() const {
    return resolution.tiler != nullptr ? resolution.tiler->tiling_library : std::nullopt;
  }

  std::string name;
  Resolution resolution;
  std::vector<Problem> problems;
  std::vector<Disagreement> disagreements;
};

Json as_json(const Answer& answer) {
  Json shadowed = Json::array();
  Json search = Json::array();
  for (const auto& [package, verdict] : answer.resolution.candidates) {
    if (verdict == Verdict::Shadowed) shadowed.push_back(as_json(library_of(*package)));
    search.push_back(
        {{"package", package->name}, {"path", as_json(library_of(*package))}, {"verdict", name_of(verdict)}});
  }
  const auto disagreements = map_to_vector(answer.disagreements, [](const Disagreement& each) {
    return Json{{"loader", each.loader}, {"outcome", each.outcome}, {"causes", each.causes}};
  });
  return {{"name", answer.name},
          {"winner", as_json(answer.winner())},
          {"tiling", as_json(answer.tiling())},
          {"shadowed", shadowed},
          {"problems", as_json(answer.problems)},
          {"search", search},
          {"disagreements", disagreements}};
}

void print(const Answer& answer) {
  fmt::print("{}: {}\n", answer.name, answer.winner().value_or("nothing serves it").string());
  if (answer.tiling()) fmt::print("tiling: {}\n", answer.tiling()->string());
  fmt::print("\nsearch order:\n");
  for (const auto& [package, verdict] : answer.resolution.candidates)
    fmt::print("  {:<11}  {}  {}\n", name_of(verdict), title_of(*package),
               library_of(*package).value_or("only a tiling library").string());
  print(answer.problems);
  for (const auto& [loader, outcome, causes] : answer.disagreements) {
    fmt::print("\n{} {}:\n", loader, outcome);
    for (const std::string& cause : causes) fmt::print("  {}\n", cause);
  }
}

}  // namespace

void list_packages(const SearchArguments& arguments) {
  const Catalog catalog = catalog_for(arguments);
  if (arguments.json) {
    const auto packages = map_to_vector(catalog.path().packages, [&](const Package& package) {
      return Json{{"name", package.name},
                  {"origin", to_string(package.origin)},
                  {"library", as_json(library_of(package))},
                  {"operators", operators_of(catalog, package)},
                  {"tiling_library", as_json(package.tiling_library)},
                  {"tilings", operators_in(catalog, package.tiling_library)}};
    });
    print_json({{"packages", packages}, {"problems", as_json(problems_of(catalog))}});
    return;
  }
  if (catalog.path().packages.empty()) fmt::print("no packages\n");
  for (const Package& package : catalog.path().packages) {
    fmt::print("{}\n", title_of(package));
    print_library("library", library_of(package), operators_of(catalog, package));
    print_library("tiling", package.tiling_library, operators_in(catalog, package.tiling_library));
  }
  print(problems_of(catalog));
}

void which(const SearchArguments& arguments) {
  const Catalog catalog = catalog_for(arguments);
  const std::string name = full_name(catalog, arguments.name);
  Answer answer{name, catalog.resolve(name, generates(name)), catalog.path().problems};
  append(answer.problems, answer.resolution.problems);
  if (arguments.cann) answer.disagreements = cann_disagreements(catalog, name, answer.resolution);
  arguments.json ? print_json(as_json(answer)) : print(answer);
  if (answer.resolution.blocker)
    invalid_input("nothing serves {}, because a broken library comes first", name);
  if (!answer.winner()) invalid_input("nothing serves {}", name);
}

}  // namespace rabbet::cli
