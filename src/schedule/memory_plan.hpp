#pragma once

#include "schedule/chains.hpp"

namespace rabbet::schedule {

/// A temporary of the arena starts where the highest of some others ends.
struct Stacked {
  BufferId buffer = 0;
  std::vector<BufferId> beneath;
};

/// Temporaries that are never alive together share memory. How is decided once for all sizes, and a call only
/// adds up.
struct MemoryPlan {
  std::vector<Stacked> arena;  ///< Each after those beneath it.
  /// By chain. A slot is as large as the largest of its buffers.
  std::vector<std::vector<std::vector<BufferId>>> scratch_slots;
  std::vector<int> slot_of;  ///< By buffer of scratch.
};

MemoryPlan plan_memory(const Plan& plan, const Chains& chains);

}  // namespace rabbet::schedule
