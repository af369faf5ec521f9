#pragma once

#include <nanobind/nanobind.h>

namespace rabbet::python {

/// Adds GraphBuilder.
void define_builder(nanobind::module_& module);

}  // namespace rabbet::python
