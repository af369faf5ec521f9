#pragma once

// Where the dynamic loader would find libraries, worked out without it.

#include <optional>
#include <vector>

#include "packages/problem.hpp"

namespace rabbet::packages {

/// Looks in `first`, LD_LIBRARY_PATH, `then`, and the system's cache and folders.
std::optional<std::filesystem::path> find_library(const std::string& name,
                                                  std::vector<std::filesystem::path> first = {},
                                                  const std::vector<std::filesystem::path>& then = {});

struct Dependencies {
  std::vector<std::filesystem::path> found;  ///< At any depth.
  std::optional<Problem> missing;
};

/// As for a process that has loaded nothing else.
Dependencies dependencies_of(const std::filesystem::path& library);

}  // namespace rabbet::packages
