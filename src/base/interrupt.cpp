#include "base/interrupt.hpp"

#include <atomic>
#include <ctime>
#include <future>
#include <utility>

namespace rabbet {
namespace {

thread_local InterruptWatch* innermost = nullptr;

/// It is right to a few milliseconds, and costs a fraction of the exact time.
std::chrono::nanoseconds rough_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

InterruptWatch::InterruptWatch(std::function<bool()> should_stop)
    : should_stop_(std::move(should_stop)), outer_(std::exchange(innermost, this)) {}

InterruptWatch::~InterruptWatch() { innermost = outer_; }

bool InterruptWatch::is_active() { return innermost != nullptr; }

bool InterruptWatch::has_fired() {
  InterruptWatch* watch = innermost;
  if (watch == nullptr) return false;
  if (watch->has_fired_) return true;
  const std::chrono::nanoseconds now = rough_time();
  if (now < watch->next_question_) return false;
  const bool is_first = std::exchange(watch->next_question_, now + period).count() == 0;
  return watch->has_fired_ = !is_first && watch->should_stop_();
}

void run_interruptibly(const std::function<void()>& work) {
  if (!InterruptWatch::is_active()) return work();
  std::atomic<bool> should_stop = false;
  // If the system refuses a thread, the work is deferred to the caller.
  std::future<void> done = std::async([&] {
    const InterruptWatch watch([&] { return should_stop.load(); });
    work();
  });
  do {
    should_stop = InterruptWatch::has_fired();
  } while (done.wait_for(InterruptWatch::period / 4) == std::future_status::timeout);
  done.wait();
  InterruptWatch::poll();
  done.get();
}

}  // namespace rabbet
