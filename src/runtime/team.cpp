#include "runtime/team.hpp"

#include <immintrin.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <deque>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

namespace rabbet::runtime {
namespace {

constexpr std::chrono::microseconds spin_time{200};

class Team {
 public:
  /// Threads do not survive a fork, so the child starts a new team. None is ever destroyed: its threads may
  /// be asleep in it when the process exits.
  static Team& instance() {
    static Team* team = [] {
      pthread_atfork(nullptr, nullptr, [] { team = new Team; });
      return new Team;
    }();
    return *team;
  }

  bool run(int threads, const std::function<void(int, Barrier&)>& work) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    const bool is_staffed = grow_to(threads);
    if (is_staffed) {
      work_ = &work;
      threads_ = threads;
      float_mode_ = _mm_getcsr();
      for (int helper = 0; helper < threads - 1; ++helper) starts_[helper].raise();
      take_part(0);
    }
    busy_.store(false, std::memory_order_release);
    return is_staffed;
  }

 private:
  bool grow_to(int threads) {
    while (std::ssize(starts_) < threads - 1) {
      Signal& start = starts_.emplace_back();
      try {
        std::thread(&Team::serve, this, std::ref(start), static_cast<int>(starts_.size())).detach();
      } catch (const std::system_error&) {
        starts_.pop_back();
        return false;
      }
    }
    return true;
  }

  [[noreturn]] void serve(Signal& start, int thread) {
    pthread_setname_np(pthread_self(), "rabbet");
    for (std::uint32_t seen = 0;; ++seen) {
      start.wait_past(seen);
      _mm_setcsr(float_mode_);
      take_part(thread);
    }
  }

  void take_part(int thread) {
    const int threads = threads_;
    (*work_)(thread, barrier_);
    barrier_.meet(threads);
  }

  std::atomic<bool> busy_ = false;
  std::deque<Signal> starts_;
  const std::function<void(int, Barrier&)>* work_ = nullptr;
  int threads_ = 0;
  /// The caller's. Were it alone to flush denormals, results would depend on who computed what.
  unsigned float_mode_ = 0;
  Barrier barrier_;
};

}  // namespace

void Signal::raise() {
  ++count_;
  if (sleepers_ > 0) syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void Signal::wait_past(std::uint32_t seen) {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> deadline;
  for (int spins = 1; read() == seen; ++spins) {
    _mm_pause();
    if (spins % 128 != 0) continue;
    if (!deadline) deadline = Clock::now() + spin_time;
    if (Clock::now() < *deadline) continue;
    ++sleepers_;
    while (count_ == seen) syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, nullptr);
    --sleepers_;
  }
}

void Barrier::meet(int threads) {
  const std::uint32_t round = released_.read();
  if (arrived_.fetch_add(1, std::memory_order_acq_rel) + 1 < threads) return released_.wait_past(round);
  arrived_.store(0, std::memory_order_relaxed);
  released_.raise();
}

bool run_on_team(int threads, const std::function<void(int, Barrier&)>& work) {
  return Team::instance().run(threads, work);
}

void run_jobs(int count, int max_threads, const std::function<void(int)>& job) {
  std::atomic<int> next = 0;
  std::vector<std::exception_ptr> errors(count);
  const auto work = [&] {
    for (int i = next++; i < count; i = next++) {
      try {
        job(i);
      } catch (...) {
        errors[i] = std::current_exception();
      }
    }
  };
  const int threads = std::min(count, max_threads);
  if (threads <= 1 || !run_on_team(threads, [&](int, Barrier&) { work(); })) work();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace rabbet::runtime
