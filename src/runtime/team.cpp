#include "runtime/team.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <deque>
#include <system_error>
#include <thread>
#include <vector>

#include "runtime/signal.hpp"

namespace rabbet::runtime {
namespace {

struct Helper {
  Signal start;
  std::atomic<bool> is_invited = false;  ///< Whoever clears it decides whether the helper takes part.
};

/// The system often starts or wakes a thread on the CPU of the one that asked for it, and takes 10 ms to part
/// them. This moves it off that CPU, and leaves it free to go anywhere again.
void move_off(pthread_t thread, int cpu) {
  cpu_set_t allowed;
  if (pthread_getaffinity_np(thread, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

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

  bool run(int threads, const std::function<void(int)>& work) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    callers_cpu_ = sched_getcpu();
    const bool is_staffed = grow_to(threads);
    if (is_staffed) {
      work_ = &work;
      fegetmode(&float_mode_);
      std::uint32_t all_left = left_.read();
      for (int i = 0; i < threads - 1; ++i) {
        helpers_[i].is_invited = true;
        helpers_[i].start.raise();
      }
      work(0);
      for (int i = 0; i < threads - 1; ++i) all_left += helpers_[i].is_invited.exchange(false) ? 0 : 1;
      left_.wait_until(all_left);
    }
    busy_.store(false, std::memory_order_release);
    return is_staffed;
  }

 private:
  bool grow_to(int threads) {
    while (std::ssize(helpers_) < threads - 1) {
      Helper& helper = helpers_.emplace_back();
      try {
        std::thread thread(&Team::serve, this, std::ref(helper), static_cast<int>(helpers_.size()));
        move_off(thread.native_handle(), callers_cpu_);
        thread.detach();
      } catch (const std::system_error&) {
        helpers_.pop_back();
        return false;
      }
    }
    return true;
  }

  [[noreturn]] void serve(Helper& helper, int thread) {
    pthread_setname_np(pthread_self(), "rabbet");
    for (std::uint32_t seen = 0;;) {
      helper.start.wait_until(seen + 1);
      seen = helper.start.read();
      if (!helper.is_invited.exchange(false)) continue;
      if (sched_getcpu() == callers_cpu_) move_off(pthread_self(), callers_cpu_);
      fesetmode(&float_mode_);
      (*work_)(thread);
      left_.raise();
    }
  }

  std::atomic<bool> busy_ = false;
  std::deque<Helper> helpers_;
  const std::function<void(int)>* work_ = nullptr;
  /// The caller's. Were it alone to flush denormals, results would depend on who computed what.
  femode_t float_mode_{};
  int callers_cpu_ = 0;
  Signal left_;
};

// Made as the library loads: a fork that is already under way would not call a handler that is registered
// later.
[[maybe_unused]] const Team& made_early = Team::instance();

}  // namespace

bool run_on_team(int threads, const std::function<void(int)>& work) {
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
  if (threads <= 1 || !run_on_team(threads, [&](int) { work(); })) work();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace rabbet::runtime
