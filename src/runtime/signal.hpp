#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/memory.hpp"

namespace rabbet::runtime {

/// A counter to wait on. It may wrap, as long as no waiter is 2^31 behind.
class alignas(cache_line) Signal {
 public:
  std::uint32_t read() const { return count_; }
  void raise();

  /// Whether the count reached the target in that time.
  bool spin_until(std::uint32_t target, std::chrono::microseconds patience) const;
  /// Spins briefly, since the next kernel or call is usually microseconds away, and then sleeps.
  void wait_until(std::uint32_t target);

 private:
  std::atomic<std::uint32_t> count_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

}  // namespace rabbet::runtime
