#include "jit/background.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <system_error>
#include <thread>

#include "runtime/fork_safe_mutex.hpp"

namespace rabbet::jit::background {
namespace {

/// Background work yields to calls when they share a core.
constexpr int niceness = 10;

struct Job {
  const void* owner;
  std::function<void()> run;
};

class Queue {
 public:
  /// Never destroyed: its thread may outlive the static destructors.
  static Queue& instance() {
    static Queue* const queue = [] {
      // The parent does the jobs that were waiting.
      pthread_atfork(nullptr, nullptr, [] {
        queue->jobs_.clear();
        queue->has_thread_ = false;
      });
      std::atexit([] { queue->close(); });
      return new Queue;
    }();
    return *queue;
  }

  /// A running compile may use statics of LLVM's that were made after the atexit handler was registered, and
  /// so are destroyed before it runs. The main thread's own objects are destroyed before any of those.
  static void close_when_main_exits() {
    struct Closer {
      ~Closer() { instance().close(); }
    };
    if (gettid() == getpid()) thread_local const Closer closer;
  }

  void push(Job job) {
    close_when_main_exits();
    const std::scoped_lock lock(mutex_);
    if (is_closed_ && job.owner != nullptr) return;
    jobs_.push_back(std::move(job));
    if (has_thread_) return;
    try {
      std::thread([this] { serve(); }).detach();
      has_thread_ = true;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next drain does the job.
    }
  }

  void withdraw(const void* owner) {
    {
      const std::scoped_lock lock(mutex_);
      std::erase_if(jobs_, [&](const Job& job) { return job.owner == owner; });
      if (running_owner_ != owner) return;
    }
    const std::scoped_lock wait_for_it(running_);
  }

  void drain() {
    while (run_one(/*by_own_thread=*/false)) {
    }
  }

 private:
  void serve() {
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + niceness);
    while (run_one(/*by_own_thread=*/true)) {
    }
  }

  bool run_one(bool by_own_thread) {
    const std::scoped_lock running(running_);
    std::unique_lock lock(mutex_);
    running_owner_ = jobs_.empty() ? nullptr : jobs_.front().owner;
    if (jobs_.empty()) {
      has_thread_ = has_thread_ && !by_own_thread;
      return false;
    }
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job.run();
    return true;
  }

  void close() {
    {
      const std::scoped_lock lock(mutex_);
      is_closed_ = true;
      std::erase_if(jobs_, [](const Job& job) { return job.owner != nullptr; });
    }
    drain();
  }

  runtime::ForkSafeMutex running_{runtime::ForkSafeMutex::Rank::BackgroundJob};  ///< Held while a job runs.
  runtime::ForkSafeMutex mutex_;
  std::deque<Job> jobs_;
  const void* running_owner_ = nullptr;
  bool has_thread_ = false;
  bool is_closed_ = false;
};

/// For programs whose main thread leaves all the calls to others.
[[gnu::constructor]] void on_library_load() { Queue::close_when_main_exits(); }

// Made as the library loads: a fork that is already under way would not call a handler that is registered
// later.
[[maybe_unused]] const Queue& made_early = Queue::instance();

}  // namespace

void submit(std::function<void()> job) { Queue::instance().push({nullptr, std::move(job)}); }
void offer(const void* owner, std::function<void()> job) { Queue::instance().push({owner, std::move(job)}); }
void withdraw(const void* owner) { Queue::instance().withdraw(owner); }
void drain() { Queue::instance().drain(); }

}  // namespace rabbet::jit::background
