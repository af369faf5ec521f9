#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

// Names come from a model's file, and paths from the system, so neither is sure to be UTF-8.

namespace rabbet::python {

/// Bytes that are not UTF-8 come out as escapes, such as \xff.
inline nanobind::str to_python(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.begin(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) nanobind::raise_python_error();
  return nanobind::steal<nanobind::str>(decoded);
}

}  // namespace rabbet::python
