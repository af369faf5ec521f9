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

/// The distance, in elements, from `tensor.data` to the element with this row-major position.
std::int64_t element_offset(const Tensor& tensor, std::int64_t position);

}  // namespace rabbet
