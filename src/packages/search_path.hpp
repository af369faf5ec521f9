#pragma once

// Which packages there are, and in what order. Rabbet's and CANN's differ only in their roots.

#include <optional>
#include <vector>

#include "packages/problem.hpp"

namespace rabbet::packages {

enum class Installation : std::uint8_t { Rabbet, Cann };

struct Package {
  /// `Linked` is the part of Rabbet's own library that serves operators.
  enum class Origin : std::uint8_t { Custom, Vendor, Pip, BuiltIn, Linked };

  std::string name;
  Origin origin;
  std::optional<std::filesystem::path> library;
  std::optional<std::filesystem::path> tiling_library;
};

std::string_view to_string(Package::Origin origin);

/// For a vendor that has a library of either kind.
Problem as_unlisted(const Package& vendor);

struct SearchPath {
  static SearchPath from_environment(Installation installation);

  Installation installation;
  std::vector<Package> packages;  ///< The first wins.
  std::vector<Package> unlisted;  ///< Vendors that load_priority leaves out.
  std::vector<Problem> problems;
  std::optional<std::filesystem::path> config;  ///< The vendors' config.ini, if there is one.
};

}  // namespace rabbet::packages
