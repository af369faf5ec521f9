#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <optional>

#include "rabbet/interrupt.hpp"

namespace rabbet::python {

/// Does the work without the GIL. On the main thread, Python's signal handlers run meanwhile, and one that
/// raises, as Ctrl-C's does, stops the work with its exception pending.
auto interruptible(const auto& work) {
  thread_local const bool is_main_thread = gettid() == getpid();
  std::optional<InterruptWatch> watch;
  if (is_main_thread) {
    watch.emplace([] {
      const nanobind::gil_scoped_acquire locked;
      return PyErr_CheckSignals() != 0;
    });
  }
  const nanobind::gil_scoped_release unlocked;
  return work();
}

}  // namespace rabbet::python
