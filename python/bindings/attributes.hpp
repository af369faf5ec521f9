#pragma once

#include <nanobind/nanobind.h>

#include "rabbet/attribute.hpp"

namespace rabbet::python {

/// Each value keeps its exact type: True is a bool and 1.0 a float. An empty list is one of integers.
Attributes to_attributes(const nanobind::dict& given);

}  // namespace rabbet::python
