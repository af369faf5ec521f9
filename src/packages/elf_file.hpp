#pragma once

// What a shared library holds, read from its file. None of its code runs.

#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "packages/problem.hpp"

namespace rabbet::packages {

/// As in a package's lib/linux/<cpu>.
#ifdef __aarch64__
inline constexpr std::string_view host_cpu = "aarch64";
#else
inline constexpr std::string_view host_cpu = "x86_64";
#endif

/// The note that RABBET_PACKAGE writes.
struct Manifest {
  struct Entry {
    bool operator==(const Entry&) const = default;

    bool has_all_phases;  ///< Or else only a tiling.
    std::uint32_t tiling_version;
    std::string executor;  ///< If one takes the operator, in place of kernels.
  };

  const Entry* find(std::string_view name) const {
    const auto found = operators.find(name);
    return found != operators.end() ? &found->second : nullptr;
  }

  bool has_executor(std::string_view name) const;

  std::uint32_t abi_version = 0;
  std::map<std::string, Entry, std::less<>> operators;
};

struct ElfFile {
  /// Reads as much as it can: a file with a defect may still show what it was meant to serve.
  static ElfFile read(const std::filesystem::path& path);

  std::optional<Problem> defect;  ///< Why this process cannot load it.
  std::optional<Manifest> manifest;
  std::optional<std::unordered_set<std::string>> exports;  ///< Its own, never those of its dependencies.
  std::vector<std::string> needed;
  std::string rpath;    ///< Searched before LD_LIBRARY_PATH, and for its dependencies' needs too.
  std::string runpath;  ///< Searched after LD_LIBRARY_PATH.
};

}  // namespace rabbet::packages
