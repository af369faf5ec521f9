#include "base/tensor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/checked.hpp"
#include "base/memory.hpp"

namespace rabbet {

Dims::Dims(std::span<const std::int64_t> list) {
  for (const std::int64_t value : list) push_back(value);
}

void Dims::push_back(std::int64_t value) {
  if (rank == max_rank) unsupported("a tensor with more than {} axes", max_rank);
  values[rank++] = value;
}

Dims dense_strides(const Dims& shape) {
  Dims strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = checked_mul(stride, shape[axis]);
  }
  return strides;
}

Tensor Tensor::borrow(DType dtype, const Dims& shape, const void* data) {
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    invalid_input("the shape {} has a negative size", to_string(shape));
  }
  return {.dtype = dtype, .shape = shape, .strides = dense_strides(shape), .data = const_cast<void*>(data)};
}

Tensor Tensor::allocate(DType dtype, const Dims& shape) {
  Tensor tensor = borrow(dtype, shape, nullptr);
  auto memory = allocate_bytes(checked_mul(tensor.element_count(), size_of(dtype)));
  tensor.data = memory.get();
  tensor.owner = std::move(memory);
  return tensor;
}

std::int64_t Tensor::element_count() const {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count = checked_mul(count, size);
  return count;
}

bool Tensor::is_dense() const {
  const Dims dense = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != dense[axis]) return element_count() == 0;
  }
  return true;
}

std::string to_string(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::int64_t element_offset(const Tensor& tensor, std::int64_t position) {
  std::int64_t offset = 0;
  for (std::size_t axis = tensor.shape.size(); axis-- > 0;) {
    offset += floor_mod(position, tensor.shape[axis]) * tensor.strides[axis];
    position = floor_div(position, tensor.shape[axis]);
  }
  return offset;
}

void copy_elements(const Tensor& from, const Tensor& to) {
  const std::int64_t count = from.element_count();
  const std::int64_t size = size_of(from.dtype);
  std::int64_t run = 1;
  for (std::size_t axis = from.shape.size(); axis-- > 0;) {
    if (from.shape[axis] != 1 && (from.strides[axis] != run || to.strides[axis] != run)) break;
    run *= from.shape[axis];
  }
  for (std::int64_t position = 0; position < count; position += run) {
    std::memcpy(static_cast<std::byte*>(to.data) + (element_offset(to, position) * size),
                static_cast<const std::byte*>(from.data) + (element_offset(from, position) * size),
                run * size);
  }
}

Tensor dense_copy(const Tensor& tensor) {
  Tensor copy = Tensor::allocate(tensor.dtype, tensor.shape);
  copy_elements(tensor, copy);
  return copy;
}

}  // namespace rabbet
