#pragma once

// ONNX's tensors and types as Rabbet's.

#include "onnx/proto.hpp"
#include "onnx/storage.hpp"
#include "rabbet/signature.hpp"

namespace rabbet::onnx {

TensorInfo read_info(const ValueInfoProto& value);

/// A large tensor whose elements are stored as they are used stays in `storage`.
Tensor read_tensor(const TensorProto& tensor, Storage& storage);
/// The dense equivalent.
Tensor read_tensor(const SparseTensorProto& sparse, Storage& storage);

}  // namespace rabbet::onnx
