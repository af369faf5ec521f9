#include "runtime/signal.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <optional>

#include "base/processor.hpp"

namespace rabbet::runtime {
namespace {

constexpr std::chrono::microseconds spin_time{200};

bool is_short_of(std::uint32_t count, std::uint32_t target) {
  return static_cast<std::int32_t>(count - target) < 0;
}

}  // namespace

void Signal::raise() {
  ++count_;
  if (sleepers_ > 0) syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool Signal::spin_until(std::uint32_t target, std::chrono::microseconds patience) const {
  using Clock = std::chrono::steady_clock;
  std::optional<Clock::time_point> deadline;
  for (int spins = 1; is_short_of(read(), target); ++spins) {
    relax_processor();
    if (spins % 64 != 0) continue;
    if (!deadline) deadline = Clock::now() + patience;
    if (Clock::now() > *deadline) return false;
  }
  return true;
}

void Signal::wait_until(std::uint32_t target) {
  if (spin_until(target, spin_time)) return;
  ++sleepers_;
  for (std::uint32_t seen = read(); is_short_of(seen, target); seen = read())
    syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, nullptr);
  --sleepers_;
}

}  // namespace rabbet::runtime
