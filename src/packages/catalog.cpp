#include "packages/catalog.hpp"

#include <fmt/core.h>

#include "packages/dependencies.hpp"
#include "packages/implementation.hpp"

namespace rabbet::packages {
namespace {

namespace fs = std::filesystem;
using Verdict = Resolution::Verdict;

/// What a library shows of an operator, and the phases that it lacks.
struct Offer {
  enum class Kind : std::uint8_t { Nothing, Part, Whole, Unknown };

  Kind kind;
  std::string lacks;
};

Offer offer_of_cann_library(const ElfFile& file, std::string_view name) {
  if (!file.exports) return {Offer::Kind::Unknown};
  const std::string second(name);
  const std::string first = second + std::string(first_phase_suffix);
  const bool has_first = file.exports->contains(first);
  if (has_first != file.exports->contains(second)) return {Offer::Kind::Part, has_first ? second : first};
  return {has_first ? Offer::Kind::Whole : Offer::Kind::Nothing};
}

Offer offer_of_plugin(const ElfFile& file, std::string_view name, bool only_tiling) {
  if (!file.manifest) return {Offer::Kind::Unknown};
  const Manifest::Entry* entry = file.manifest->find(name);
  if (entry == nullptr) return {Offer::Kind::Nothing};
  if (entry->has_all_phases || only_tiling) return {Offer::Kind::Whole};
  return {Offer::Kind::Part, "the shape function and the kernels"};
}

/// Such as one of CANN's. It was never meant to serve Rabbet, so it is in nobody's way.
bool is_foreign(const ElfFile& file) {
  return !file.manifest && file.exports && !file.exports->contains(entry_point);
}

}  // namespace

std::optional<Problem> defect_as_plugin(const fs::path& path, const ElfFile& file) {
  if (file.defect) return file.defect;
  if (!file.manifest)
    return Problem{path, "not a Rabbet package: it has no manifest", "build it with RABBET_PACKAGE"};
  if (file.manifest->abi_version > RABBET_ABI_VERSION) {
    return Problem{path,
                   fmt::format("ABI too new: it needs version {}, and this Rabbet has {}",
                               file.manifest->abi_version, RABBET_ABI_VERSION),
                   "upgrade Rabbet, or build the package with this one's headers"};
  }
  if (!file.exports->contains(entry_point))
    return Problem{path, fmt::format("it does not export {}", entry_point), "build it with RABBET_PACKAGE"};
  return std::nullopt;
}

const ElfFile& Catalog::file(const fs::path& library) const {
  return files_.get(library.native(), [&] { return ElfFile::read(library); });
}

std::optional<Problem> Catalog::defect_of(const fs::path& library) const {
  const ElfFile& elf = file(library);
  auto defect = path_.installation == Installation::Cann ? elf.defect : defect_as_plugin(library, elf);
  return defect || purpose_ == Purpose::Loading ? defect : dependencies_of(library).missing;
}

Catalog::Finding Catalog::examine(const fs::path& library, std::string_view name, bool only_tiling) const {
  const ElfFile& elf = file(library);
  const bool is_cann = path_.installation == Installation::Cann;
  if (!is_cann && is_foreign(elf)) return {Verdict::PassedOver, defect_of(library)};
  const Offer offer = is_cann ? offer_of_cann_library(elf, name) : offer_of_plugin(elf, name, only_tiling);
  if (offer.kind == Offer::Kind::Nothing) return {Verdict::Absent};
  if (offer.kind == Offer::Kind::Part) {
    return {Verdict::PassedOver,
            Problem{library, fmt::format("missing phase: of {} it lacks {}", name, offer.lacks),
                    "put all the phases in this one library"}};
  }
  auto defect = defect_of(library);
  return {defect ? Verdict::Broken : Verdict::Wins, std::move(defect)};
}

std::string_view Catalog::executor_in(const Package& package, std::string_view name) const {
  if (!package.library) return {};
  const std::optional<Manifest>& manifest = file(*package.library).manifest;
  const Manifest::Entry* entry = manifest ? manifest->find(name) : nullptr;
  return entry != nullptr ? entry->executor : std::string_view();
}

Resolution Catalog::resolve(std::string_view name, bool generated, Servers servers) const {
  Resolution resolution;
  for (const Package& package : path_.packages) {
    const bool competes = package.library && (servers == Servers::All || executor_in(package, name).empty());
    Finding finding = competes ? examine(*package.library, name, false) : Finding{Verdict::Absent};
    if (package.origin == Package::Origin::Linked && (generated || find_builtin(name)))
      finding.verdict = Verdict::Wins;
    if (finding.problem) resolution.problems.push_back(*finding.problem);
    if (resolution.winner != nullptr || resolution.blocker) {
      if (finding.verdict == Verdict::Wins) finding.verdict = Verdict::Shadowed;
    } else if (finding.verdict == Verdict::Wins) {
      resolution.winner = &package;
    } else if (finding.verdict == Verdict::Broken) {
      resolution.blocker = finding.problem;
    }
    resolution.candidates.push_back({&package, finding.verdict});
  }
  if (resolution.winner != nullptr) choose_tiler(resolution, name);
  if (purpose_ == Purpose::Loading) return resolution;
  for (const Package& vendor : path_.unlisted) {
    if (!vendor.library || examine(*vendor.library, name, false).verdict == Verdict::Absent) continue;
    resolution.problems.push_back(as_unlisted(vendor));
  }
  return resolution;
}

void Catalog::choose_tiler(Resolution& resolution, std::string_view name) const {
  const Package& winner = *resolution.winner;
  if (path_.installation == Installation::Cann) {
    if (winner.tiling_library) resolution.tiler = &winner;
    return;
  }
  const auto version_in = [&](const fs::path& library) {
    return file(library).manifest->find(name)->tiling_version;
  };
  const auto builtin = find_builtin(name);
  if ((!winner.library && !builtin) || !executor_in(winner, name).empty()) return;
  const std::uint32_t version = winner.library ? version_in(*winner.library) : builtin->table.tiling_version;

  for (const Package& package : std::span(path_.packages.data(), &winner + 1)) {
    if (!package.tiling_library) continue;
    const fs::path& library = *package.tiling_library;
    const Finding finding = examine(library, name, true);
    if (finding.problem) resolution.problems.push_back(*finding.problem);
    if (finding.verdict == Verdict::Broken) {
      resolution.blocker = finding.problem;
      resolution.winner = nullptr;
      resolution.candidates[&winner - path_.packages.data()].verdict = Verdict::Shadowed;
      return;
    }
    if (finding.verdict != Verdict::Wins) continue;
    if (version_in(library) == version) {
      resolution.tiler = &package;
      return;
    }
    resolution.problems.push_back(
        {library,
         fmt::format("its tiling of {} has version {}, and the kernels of '{}' read version {}", name,
                     version_in(library), winner.name, version),
         "build it for those kernels' tiling data"});
  }
}

}  // namespace rabbet::packages
