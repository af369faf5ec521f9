#pragma once

// Decides which library serves an operator, and says why the others do not. It runs none of their code.

#include "packages/elf_file.hpp"
#include "packages/memo.hpp"
#include "packages/search_path.hpp"

namespace rabbet::packages {

/// The first phase of an aclnn operator has its name, followed by this.
inline constexpr std::string_view first_phase_suffix = "GetWorkspaceSize";

/// `Kernels` passes over executors, for a node that they have declined or cannot be given.
enum class Servers : std::uint8_t { All, Kernels };

struct Resolution {
  enum class Verdict : std::uint8_t { Wins, Shadowed, Absent, PassedOver, Broken };
  struct Candidate {
    const Package* package;
    Verdict verdict;
  };

  std::vector<Candidate> candidates;  ///< In the order of the search.
  const Package* winner = nullptr;
  const Package* tiler = nullptr;  ///< Whose tiling library replaces, or in CANN holds, the winner's tiling.
  /// A broken library that comes first. Then nothing wins, since the user meant that one to.
  std::optional<Problem> blocker;
  std::vector<Problem> problems;
};

/// Why a library cannot be loaded as one of Rabbet's, whatever the operator.
std::optional<Problem> defect_as_plugin(const std::filesystem::path& path, const ElfFile& file);

/// Any number of threads may use one. It reads each library once.
class Catalog {
 public:
  /// `Diagnosing` also works out what the loader would say, and looks at vendors that are not listed.
  enum class Purpose : std::uint8_t { Loading, Diagnosing };

  Catalog(Installation installation, Purpose purpose)
      : path_(SearchPath::from_environment(installation)), purpose_(purpose) {}

  const SearchPath& path() const { return path_; }
  const ElfFile& file(const std::filesystem::path& library) const;
  std::optional<Problem> defect_of(const std::filesystem::path& library) const;

  /// `generated` says that Rabbet's compiler has the operator, and so serves it if no package does.
  Resolution resolve(std::string_view name, bool generated = false, Servers servers = Servers::All) const;

  /// The executor to which the package's manifest gives the operator, or else an empty name.
  std::string_view executor_in(const Package& package, std::string_view name) const;

 private:
  struct Finding {
    Resolution::Verdict verdict;
    std::optional<Problem> problem;
  };

  Finding examine(const std::filesystem::path& library, std::string_view name, bool only_tiling) const;
  void choose_tiler(Resolution& resolution, std::string_view name) const;

  SearchPath path_;
  Purpose purpose_;
  Memo<ElfFile> files_;
};

}  // namespace rabbet::packages
