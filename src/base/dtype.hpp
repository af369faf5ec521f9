#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "rabbet/tensor.hpp"

namespace rabbet {

/// Those of ONNX's tensors, so neither Sequence nor Nothing.
std::span<const DType> all_dtypes();
/// The dtype with this number in ONNX's TensorProto.DataType, if Rabbet has it.
std::optional<DType> dtype_from_onnx(std::int64_t number);

/// Of 16 bits or more.
bool is_float(DType dtype);
/// Signed or unsigned, of 8 bits or more; not bool.
bool is_integer(DType dtype);
bool is_signed_integer(DType dtype);
/// Neither of the above, nor bool: a small number or a string. Kernels move its bits and do not compute with
/// it.
bool is_opaque(DType dtype);
inline bool is_tensor(DType dtype) { return dtype < DType::Sequence; }

/// How many bits of an element count, which is also how many it takes in an ONNX file.
int bits_of(DType dtype);

/// The dtype that a kernel holds `storage` in: float32 for the 16-bit floats, an unsigned integer for an
/// opaque one, else the same.
DType arithmetic_dtype(DType storage);

}  // namespace rabbet
