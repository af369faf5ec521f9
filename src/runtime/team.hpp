#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "base/memory.hpp"

namespace rabbet::runtime {

/// A counter to wait on. A waiter spins briefly, since the next kernel or call is usually microseconds away,
/// and then sleeps.
class alignas(cache_line) Signal {
 public:
  std::uint32_t read() const { return count_.load(std::memory_order_acquire); }
  void raise();
  void wait_past(std::uint32_t seen);

 private:
  std::atomic<std::uint32_t> count_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

class Barrier {
 public:
  void meet(int threads);

 private:
  alignas(cache_line) std::atomic<int> arrived_ = 0;
  Signal released_;
};

/// Runs work(0) on the caller and work(1) ... work(threads - 1) on the process's one team of threads, all at
/// the same time, and returns when they are done. If another caller has the team, it does nothing and returns
/// false. The work must not throw.
bool run_on_team(int threads, const std::function<void(int thread, Barrier& barrier)>& work);

/// Calls job(0) ... job(count - 1), on the team if it is free, and rethrows an error of theirs.
void run_jobs(int count, int max_threads, const std::function<void(int)>& job);

}  // namespace rabbet::runtime
