#pragma once

// Python's arrays as tensors, and back. NumPy's go through its C API, which costs a fraction of DLPack.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <string_view>

#include "rabbet/signature.hpp"

namespace rabbet::python {

/// Must be called before the rest.
void import_numpy();

/// `what` names the array in an error.
DType from_dlpack(nanobind::dlpack::dtype type, std::string_view what);
nanobind::dlpack::dtype to_dlpack(DType dtype);

/// A tensor over the memory of a NumPy array or scalar, or of anything that speaks DLPack. The memory stays
/// valid while `keeper` lives. Strings are copied. `name` is for errors.
Tensor borrow_tensor(nanobind::handle array, std::string_view name, nanobind::object& keeper);

/// The same, or from a list of those or None where the model declares a sequence or an optional.
Tensor borrow_value(nanobind::handle value, const TensorInfo& declared, nanobind::object& keeper);

/// A NumPy array that takes over the elements of a tensor. A sequence is a list, and nothing is None.
nanobind::object to_numpy(Tensor tensor);

}  // namespace rabbet::python
