#include "schedule/memory_plan.hpp"

#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "base/algorithm.hpp"

namespace rabbet::schedule {
namespace {

/// The buffers that are in use at each moment. Everything within a moment may run at once.
using Timeline = std::vector<std::vector<BufferId>>;

std::vector<std::vector<BufferId>> share_slots(const Plan& plan, const Timeline& timeline,
                                               std::vector<int>& slot_of) {
  std::unordered_map<BufferId, int> last_use;
  for (const int moment : count_to(timeline.size())) {
    for (const BufferId id : timeline[moment]) last_use[id] = moment;
  }
  std::vector<std::vector<BufferId>> slots;
  std::vector<double> sizes;
  std::multimap<double, int> free;
  for (const int moment : count_to(timeline.size())) {
    for (const BufferId id : timeline[moment]) {
      if (slot_of[id] >= 0) continue;
      const double size = magnitude(plan.buffers[id].bytes());
      // The smallest that fits; of equals the last freed, which is likeliest to be in the cache.
      auto fit = free.lower_bound(size);
      fit = fit == free.end() ? fit : free.upper_bound(fit->first);
      if (fit == free.begin()) {
        slot_of[id] = static_cast<int>(slots.size());
        slots.emplace_back();
        sizes.push_back(0);
      } else {
        slot_of[id] = free.extract(std::prev(fit)).mapped();
      }
      slots[slot_of[id]].push_back(id);
      sizes[slot_of[id]] = std::max(sizes[slot_of[id]], size);
    }
    for (const BufferId id : timeline[moment]) {
      if (std::exchange(last_use[id], last_use[id] == moment ? -1 : last_use[id]) == moment)
        free.emplace(sizes[slot_of[id]], slot_of[id]);
    }
  }
  return slots;
}

/// Drops the buffers, slot by slot, onto those that lie there during their lives.
std::vector<Stacked> stack_up(const std::vector<std::vector<BufferId>>& slots, const Timeline& timeline) {
  std::unordered_map<BufferId, std::pair<int, int>> lives;
  for (const int moment : count_to(timeline.size())) {
    for (const BufferId id : timeline[moment])
      lives.try_emplace(id, moment, 0).first->second.second = moment + 1;
  }
  constexpr BufferId floor = -1;
  std::map<int, BufferId> top_from{{0, floor}};
  const auto cut_at = [&](int moment) {
    return top_from.try_emplace(moment, std::prev(top_from.upper_bound(moment))->second).first;
  };
  std::vector<Stacked> stacked;
  for (const BufferId id : slots | std::views::join) {
    const auto birth = cut_at(lives[id].first);
    const auto death = cut_at(lives[id].second);
    stacked.push_back({id});
    for (auto top = birth; top != death; ++top) {
      if (top->second != floor) stacked.back().beneath.push_back(top->second);
    }
    birth->second = id;
    top_from.erase(std::next(birth), death);
  }
  return stacked;
}

}  // namespace

MemoryPlan plan_memory(const Plan& plan, const Chains& chains) {
  MemoryPlan memory{.slot_of = std::vector<int>(plan.buffers.size(), -1)};
  Timeline arena;
  const Chain* previous = nullptr;
  for (const Chain& chain : chains.list) {
    // What a sequential loop touches is alive for all of it.
    const bool same_loop =
        previous != nullptr && previous->step && chain.step && previous->step->id == chain.step->id;
    if (!same_loop) arena.emplace_back();
    previous = &chain;

    Timeline scratch;
    for (const int stage : chain.stages) {
      scratch.emplace_back();
      for (const Term& term : plan.stages[stage].terms) {
        if (!term.accesses_memory() || plan.buffers[term.id].kind != Buffer::Kind::Temporary) continue;
        (chains.scratch_row_bytes[term.id] ? scratch : arena).back().push_back(term.id);
      }
    }
    memory.scratch_slots.push_back(share_slots(plan, scratch, memory.slot_of));
  }
  memory.arena = stack_up(share_slots(plan, arena, memory.slot_of), arena);
  return memory;
}

}  // namespace rabbet::schedule
