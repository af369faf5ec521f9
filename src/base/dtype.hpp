#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "rabbet/tensor.hpp"

namespace rabbet {

std::span<const DType> all_dtypes();
/// The dtype with this number in ONNX's TensorProto.DataType, if Rabbet has it.
std::optional<DType> dtype_from_onnx(std::int64_t number);

bool is_float(DType dtype);
/// Signed or unsigned; not bool.
bool is_integer(DType dtype);
bool is_signed_integer(DType dtype);

/// The dtype that arithmetic on `storage` is done in: float32 for the 16-bit floats, else the same.
DType arithmetic_dtype(DType storage);

}  // namespace rabbet
