#pragma once

#include "runtime/launch_list.hpp"

namespace rabbet::runtime {

/// Where a buffer lies in the arena, and the first and last kernel that touch it.
struct ArenaUse {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  const Call* first = nullptr;
  const Call* last = nullptr;
  bool is_scratch = false;
};

/// Scratch that is private to a thread is listed once for each.
std::vector<ArenaUse> arena_uses(const Executable& executable, const LaunchList& list);

}  // namespace rabbet::runtime
