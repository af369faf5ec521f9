#pragma once

#include <string>

#include "rabbet/tensor.hpp"

namespace rabbet {

/// Such as "[2, 3]".
std::string to_string(const Dims& dims);

/// Between tensors of one dtype and shape.
void copy_elements(const Tensor& from, const Tensor& to);

/// A dense tensor with the same elements, which it owns. Strings and the items of a sequence are copied too.
Tensor dense_copy(const Tensor& tensor);

/// The elements of a tensor of strings, in row-major order.
std::vector<std::string_view> texts_of(const Tensor& strings);

/// The items of a sequence, which must be dense.
std::span<const Tensor> items_of(const Tensor& sequence);

inline std::span<const std::byte> bytes_of(const Tensor& dense) {
  return {static_cast<const std::byte*>(dense.data), static_cast<std::size_t>(dense.byte_count())};
}

}  // namespace rabbet
