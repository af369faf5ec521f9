#pragma once

#include "schedule/chains.hpp"

namespace rabbet::schedule {

/// Temporaries that are never alive together share a slot, which is as large as the largest of them. That is
/// decided once for all sizes; a call only adds up the slots.
struct MemoryPlan {
  std::vector<int> slot_of;  ///< By buffer: a slot of the arena, or for scratch, one of its chain.
  std::vector<std::vector<BufferId>> arena_slots;
  std::vector<std::vector<std::vector<BufferId>>> scratch_slots;  ///< By chain.
};

MemoryPlan plan_memory(const Plan& plan, const Chains& chains);

}  // namespace rabbet::schedule
