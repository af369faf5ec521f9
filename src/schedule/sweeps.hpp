#pragma once

#include "schedule/chains.hpp"

namespace rabbet::schedule {

/// Where some accesses of a stage to one buffer lie: at one of the starts, plus each index times its stride.
struct Footprint {
  BufferId buffer = 0;
  bool writes = false;
  std::vector<Expr> strides;  ///< Along the axes, and then the inner axes.
  std::vector<Expr> starts;
};

/// Those of the accesses that have fixed strides.
std::vector<Footprint> footprints_of(const Stage& stage);

/// Finds the sweeps, and the buffers that need only a strip.
void form_sweeps(const Plan& plan, Chains& chains);

}  // namespace rabbet::schedule
