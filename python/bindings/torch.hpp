#pragma once

#include <nanobind/nanobind.h>

namespace rabbet::python {

/// Adds what only rabbet.torch uses.
void define_torch(nanobind::module_& module);

}  // namespace rabbet::python
