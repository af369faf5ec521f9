#include "api/c_boundary.hpp"

#include "base/dtype.hpp"

namespace rabbet {
namespace {

/// Of a fixed size, so that reporting a lack of memory needs none.
thread_local std::array<char, 4096> last_error;

RabbetStatus status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::InvalidModel: return RABBET_INVALID_MODEL;
    case ErrorKind::InvalidInput: return RABBET_INVALID_INPUT;
    case ErrorKind::Unsupported: return RABBET_UNSUPPORTED;
    case ErrorKind::OutOfMemory: return RABBET_OUT_OF_MEMORY;
    case ErrorKind::Internal: break;
  }
  return RABBET_FAILED;
}

}  // namespace

RabbetStatus report(ErrorKind kind, const char* message) {
  std::strncpy(last_error.data(), message, last_error.size() - 1);
  return status_of(kind);
}

Tensor tensor_from(const RabbetTensor* pointer) {
  const RabbetTensor given = as_current_version(pointer, "an input");
  const std::optional<DType> dtype = dtype_from_onnx(given.dtype);
  if (!dtype) invalid_input("the dtype of an input is {}; expected a RabbetDType", given.dtype);
  const Dims shape(required(given.shape, given.rank, "the shape of an input"));
  Tensor tensor = Tensor::borrow(*dtype, shape, given.data);
  if (tensor.element_count() > 0) required(given.data, "the data of an input");
  if (given.strides != nullptr) tensor.strides = Dims(std::span(given.strides, given.rank));
  return tensor;
}

RabbetTensor view_of(const Tensor& tensor) {
  return {.struct_size = sizeof(RabbetTensor),
          .dtype = static_cast<RabbetDType>(tensor.dtype),
          .rank = tensor.shape.size(),
          .shape = tensor.shape.begin(),
          .strides = tensor.strides.begin(),
          .data = tensor.data};
}

}  // namespace rabbet

const char* rabbet_last_error() { return rabbet::last_error.data(); }
