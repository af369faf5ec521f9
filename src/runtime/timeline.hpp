#pragma once

#include <chrono>
#include <deque>

#include "runtime/arena_use.hpp"

namespace rabbet::runtime {

/// When each kernel of a call ran. It points into the executables, which must outlive it.
struct Timeline {
  using Clock = std::chrono::steady_clock;

  struct Event {
    std::size_t launch = 0;
    Clock::time_point start;
    Clock::time_point end;
  };

  /// One run of a slice.
  struct Run {
    struct Launch {
      const Call* call = nullptr;
      double points = 0;
      double bytes = 0;
    };

    const Executable* executable = nullptr;
    std::vector<Launch> launches;
    std::vector<ArenaUse> arena;
    std::vector<std::vector<Event>> events;  ///< By thread.
    std::int64_t working_set = 0;            ///< The bytes of its arena and its weights.
  };

  Run& add(const Executable& executable, const LaunchList& list);

  std::deque<Run> runs;
};

}  // namespace rabbet::runtime
