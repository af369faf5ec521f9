#pragma once

// What the loaders of torch_npu, MindIE and GE would do with a CANN installation, after their public source.

#include "packages/catalog.hpp"

namespace rabbet::packages {

struct Disagreement {
  std::string loader;
  std::string outcome;
  std::vector<std::string> causes;
};

/// One for each loader that would not take both phases from the resolution's winner.
std::vector<Disagreement> cann_disagreements(const Catalog& catalog, const std::string& name,
                                             const Resolution& resolution);

}  // namespace rabbet::packages
