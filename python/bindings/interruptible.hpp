#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <optional>

#include "rabbet/interrupt.hpp"

namespace rabbet::python {

/// Does the work without the GIL. Meanwhile `check` is called now and then, if there is one, and on the main
/// thread so are Python's signal handlers. One that raises, as Ctrl-C's does, stops the work with its
/// exception pending.
auto interruptible(const auto& work, nanobind::handle check = {}) {
  thread_local const bool is_main_thread = gettid() == getpid();
  std::optional<InterruptWatch> watch;
  if (is_main_thread || check.is_valid()) {
    watch.emplace([check] {
      const nanobind::gil_scoped_acquire locked;
      return PyErr_CheckSignals() != 0 ||
             (check.is_valid() && !nanobind::steal(PyObject_CallNoArgs(check.ptr())).is_valid());
    });
  }
  const nanobind::gil_scoped_release unlocked;
  return work();
}

}  // namespace rabbet::python
