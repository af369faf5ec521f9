#pragma once

#include <nanobind/nanobind.h>

namespace rabbet::python {

/// Adds Operator and Plan.
void define_operator(nanobind::module_& module);

}  // namespace rabbet::python
