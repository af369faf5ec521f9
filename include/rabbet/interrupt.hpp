#pragma once

#include <chrono>
#include <exception>
#include <functional>

#include "rabbet/error.hpp"

namespace rabbet {

/// Ends a call that an InterruptWatch has stopped. The model stays usable.
class RABBET_API Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "the call was interrupted"; }
};

/// While it lives, a long call on its thread asks `should_stop` about ten times a second, on that thread and
/// under none of Rabbet's locks. A short call never asks.
class RABBET_API InterruptWatch {
 public:
  static constexpr std::chrono::milliseconds period{100};

  explicit InterruptWatch(std::function<bool()> should_stop);
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

  /// Whether the calling thread has one.
  static bool is_active();
  /// Whether the calling thread's work is to stop. It costs a few nanoseconds, and once true it stays so.
  static bool has_fired();
  /// Throws Interrupted if it has.
  static void poll() {
    if (has_fired()) throw Interrupted();
  }

 private:
  std::function<bool()> should_stop_;
  InterruptWatch* outer_;
  std::chrono::nanoseconds next_question_{0};
  bool has_fired_ = false;
};

}  // namespace rabbet
