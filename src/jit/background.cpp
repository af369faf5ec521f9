#include "jit/background.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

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
      // A fork waits for the running job, so that the child inherits no lock that is held. The parent does
      // the rest.
      pthread_atfork([] { std::lock(queue->running_, queue->mutex_); }, [] { queue->unlock_all(); },
                     [] {
                       queue->jobs_.clear();
                       queue->has_thread_ = false;
                       queue->unlock_all();
                     });
      std::atexit([] { queue->close(); });  // NOLINT(cert-err33-c)
      return new Queue;
    }();
    return *queue;
  }

  void push(Job job) {
    close_when_main_exits();
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    if (has_thread_) return;
    try {
      std::thread([this] { serve(); }).detach();
      has_thread_ = true;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next drain does the job.
    }
  }

  void withdraw(const std::function<bool(const Job&)>& is_dropped) {
    {
      const std::scoped_lock lock(mutex_);
      std::erase_if(jobs_, is_dropped);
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
    withdraw([](const Job& job) { return job.owner != nullptr; });
    drain();
  }

  /// A running compile may use statics of LLVM's that were made after the atexit handler was registered, and
  /// so are destroyed before it runs. The main thread's own objects are destroyed before any of those.
  void close_when_main_exits() {
    struct Closer {
      ~Closer() { instance().close(); }
    };
    if (gettid() == getpid()) thread_local const Closer closer;
  }

  void unlock_all() {
    mutex_.unlock();
    running_.unlock();
  }

  std::mutex running_;  ///< Held while a job runs.
  std::mutex mutex_;
  std::deque<Job> jobs_;
  bool has_thread_ = false;
};

}  // namespace

void submit(std::function<void()> job) { Queue::instance().push({nullptr, std::move(job)}); }
void offer(const void* owner, std::function<void()> job) { Queue::instance().push({owner, std::move(job)}); }
void withdraw(const void* owner) {
  Queue::instance().withdraw([owner](const Job& job) { return job.owner == owner; });
}
void drain() { Queue::instance().drain(); }

}  // namespace rabbet::jit::background
