#pragma once

#include <nanobind/nanobind.h>

namespace rabbet::python {

/// Adds what rabbet.tiling is written with.
void define_tiling(nanobind::module_& module);

}  // namespace rabbet::python
