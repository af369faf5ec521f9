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

/// From a moment, until before another.
using Lives = std::map<BufferId, std::pair<int, int>>;

Lives lives_in(const Timeline& timeline) {
  Lives lives;
  for (const int moment : count_to(timeline.size())) {
    for (const BufferId id : timeline[moment])
      lives.try_emplace(id, moment, 0).first->second.second = moment + 1;
  }
  return lives;
}

/// The largest buffers from the bottom up, if each in turn takes the lowest gap that holds its typical size.
/// That often wastes less than slots do, but takes quadratic time.
std::vector<BufferId> pack_largest(const Plan& plan, const Lives& lives) {
  constexpr std::size_t most = 128;
  struct Placed {
    BufferId id;
    double size;
    double offset = 0;
  };
  auto waiting = map_to_vector(
      lives, [&](const auto& life) { return Placed{life.first, typical(plan.buffers[life.first].bytes())}; });
  std::ranges::stable_sort(waiting, std::greater(), &Placed::size);
  std::vector<Placed> placed;  // By offset.
  for (Placed next : waiting | std::views::take(most)) {
    const auto [birth, death] = lives.at(next.id);
    for (const Placed& other : placed) {
      if (other.offset >= next.offset + next.size) break;
      if (lives.at(other.id).first < death && birth < lives.at(other.id).second)
        next.offset = std::max(next.offset, other.offset + other.size);
    }
    placed.insert(std::ranges::upper_bound(placed, next.offset, {}, &Placed::offset), next);
  }
  return map_to_vector(placed, &Placed::id);
}

/// Drops the buffers, in this order, onto those that lie there during their lives.
std::vector<Stacked> stack_up(const std::vector<BufferId>& order, const Lives& lives) {
  constexpr BufferId floor = -1;
  std::map<int, BufferId> top_from{{0, floor}};
  const auto cut_at = [&](int moment) {
    return top_from.try_emplace(moment, std::prev(top_from.upper_bound(moment))->second).first;
  };
  std::vector<Stacked> stacked;
  for (const BufferId id : order) {
    const auto birth = cut_at(lives.at(id).first);
    const auto death = cut_at(lives.at(id).second);
    stacked.push_back({id});
    for (auto top = birth; top != death; ++top) {
      if (top->second != floor) stacked.back().beneath.push_back(top->second);
    }
    birth->second = id;
    top_from.erase(std::next(birth), death);
  }
  return stacked;
}

double typical_height(const Plan& plan, const std::vector<Stacked>& stacked) {
  std::vector<double> ends(plan.buffers.size() + 1);
  for (const auto& [id, beneath] : stacked) {
    for (const BufferId other : beneath) ends[id] = std::max(ends[id], ends[other]);
    ends[id] += typical(plan.buffers[id].bytes());
  }
  return std::ranges::max(ends);
}

}  // namespace

MemoryPlan plan_memory(const Plan& plan, const Chains& chains) {
  MemoryPlan memory{.slot_of = std::vector<int>(plan.buffers.size(), -1)};
  Timeline arena;
  const Chain* previous = nullptr;
  for (const Chain& chain : chains.list) {
    // What a sequential loop or a sweep touches is alive for all of it.
    const bool same_loop =
        previous != nullptr && previous->step && chain.step && previous->step->id == chain.step->id;
    const bool same_sweep = previous != nullptr && chain.sweep >= 0 && previous->sweep == chain.sweep;
    if (!same_loop && !same_sweep) arena.emplace_back();
    previous = &chain;

    Timeline scratch;
    for (const int stage : chain.stages) {
      scratch.emplace_back();
      for (const Term& term : plan.stages[stage].terms) {
        if (!term.accesses_memory() || plan.buffers[term.id].kind != Buffer::Kind::Temporary ||
            chains.is_strip[term.id])
          continue;
        (chains.scratch_row_bytes[term.id] ? scratch : arena).back().push_back(term.id);
      }
    }
    memory.scratch_slots.push_back(share_slots(plan, scratch, memory.slot_of));
  }
  const Lives lives = lives_in(arena);
  std::vector<BufferId> by_slots;
  for (const auto& slot : share_slots(plan, arena, memory.slot_of)) append(by_slots, slot);
  const std::vector<BufferId> largest = pack_largest(plan, lives);
  std::vector<BufferId> by_gaps = largest;
  std::ranges::copy_if(by_slots, std::back_inserter(by_gaps),
                       [&](BufferId id) { return !contains(largest, id); });
  memory.arena =
      std::ranges::min({stack_up(by_slots, lives), stack_up(by_gaps, lives)}, {},
                       [&](const std::vector<Stacked>& stacked) { return typical_height(plan, stacked); });
  return memory;
}

}  // namespace rabbet::schedule
