#include "base/tensor.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/memory.hpp"

namespace rabbet {
namespace {

/// The distance, in elements, from `tensor.data` to the element with this row-major position.
std::int64_t element_offset(const Tensor& tensor, std::int64_t position) {
  std::int64_t offset = 0;
  for (std::size_t axis = tensor.shape.size(); axis-- > 0;) {
    offset += floor_mod(position, tensor.shape[axis]) * tensor.strides[axis];
    position = floor_div(position, tensor.shape[axis]);
  }
  return offset;
}

}  // namespace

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
  if (dtype == DType::Sequence) invalid_input("a sequence is made of its items, by Tensor::sequence");
  Tensor tensor = borrow(dtype, shape, nullptr);
  auto memory = allocate_bytes(checked_mul(tensor.element_count(), size_of(dtype)));
  tensor.data = memory.get();
  tensor.owner = std::move(memory);
  return tensor;
}

Tensor Tensor::strings(const Dims& shape, std::span<const std::string_view> texts) {
  Tensor tensor = borrow(DType::String, shape, nullptr);
  if (tensor.element_count() != std::ssize(texts))
    invalid_input("{} strings do not fill the shape {}", texts.size(), to_string(shape));
  std::int64_t bytes = tensor.byte_count();
  for (const std::string_view text : texts) {
    if (text.find('\0') != std::string_view::npos) unsupported("a string that holds the character U+0000");
    bytes += std::ssize(text) + 1;
  }

  // The characters follow the pointers to them.
  auto memory = allocate_bytes(bytes);
  tensor.data = memory.get();
  tensor.owner = std::move(memory);
  char* next = static_cast<char*>(tensor.data) + tensor.byte_count();
  for (std::size_t i = 0; i < texts.size(); ++i) {
    tensor.elements<const char*>()[i] = next;
    next = std::ranges::copy(texts[i], next).out;
    *next++ = '\0';
  }
  return tensor;
}

Tensor Tensor::sequence(std::vector<Tensor> items) {
  auto kept = std::make_shared<const std::vector<Tensor>>(std::move(items));
  Tensor tensor = borrow(DType::Sequence, {std::ssize(*kept)}, kept->data());
  tensor.owner = std::move(kept);
  return tensor;
}

Tensor Tensor::nothing() {
  static constexpr std::byte unused{};
  return borrow(DType::Nothing, {}, &unused);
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

void copy_elements(const Tensor& from, const Tensor& to) {
  if (from.element_count() == 0) return;
  const std::int64_t size = size_of(from.dtype);
  // The last axes, as far as both tensors are dense along them, make one run of memory.
  std::int64_t run = 1;
  std::size_t outer = from.shape.size();
  for (; outer > 0; run *= from.shape[--outer]) {
    if (from.shape[outer - 1] != 1 && (from.strides[outer - 1] != run || to.strides[outer - 1] != run)) break;
  }
  const auto copy = [&](const auto& self, std::size_t axis, const std::byte* source,
                        std::byte* target) -> void {
    if (axis == outer) return void(std::memcpy(target, source, run * size));
    for (std::int64_t i = 0; i < from.shape[axis]; ++i)
      self(self, axis + 1, source + (i * from.strides[axis] * size), target + (i * to.strides[axis] * size));
  };
  copy(copy, 0, static_cast<const std::byte*>(from.data), static_cast<std::byte*>(to.data));
}

std::vector<std::string_view> texts_of(const Tensor& strings) {
  std::vector<std::string_view> texts(strings.element_count());
  for (std::int64_t i = 0; i < std::ssize(texts); ++i) {
    const char* text = static_cast<const char* const*>(strings.data)[element_offset(strings, i)];
    texts[i] = text != nullptr ? text : "";
  }
  return texts;
}

std::span<const Tensor> items_of(const Tensor& sequence) {
  if (sequence.dtype != DType::Sequence)
    invalid_input("expected a sequence, not {}", name_of(sequence.dtype));
  if (sequence.shape.size() != 1 || !sequence.is_dense())
    invalid_input("expected the items of a sequence on one axis, without gaps");
  return sequence.elements<const Tensor>();
}

Tensor dense_copy(const Tensor& tensor) {
  if (tensor.dtype == DType::String) return Tensor::strings(tensor.shape, texts_of(tensor));
  if (tensor.dtype == DType::Sequence) return Tensor::sequence(map_to_vector(items_of(tensor), dense_copy));
  Tensor copy = Tensor::allocate(tensor.dtype, tensor.shape);
  copy_elements(tensor, copy);
  return copy;
}

}  // namespace rabbet
