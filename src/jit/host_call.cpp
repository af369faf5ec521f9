#include "jit/host_call.hpp"

#include "base/dtype.hpp"
#include "base/tensor.hpp"

namespace rabbet::jit {

const Tensor& HostCall::input(std::size_t position) const {
  const Tensor* given = optional_input(position);
  if (given == nullptr) invalid_model("input {} is missing", position);
  return *given;
}

const Tensor& as_tensor(const Tensor& value) {
  if (!is_tensor(value.dtype)) invalid_input("expected a tensor, not {}", name_of(value.dtype));
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): it only passes through.
}

std::vector<std::int64_t> integers_in(const Tensor& tensor) {
  if (tensor.dtype != DType::I32 && tensor.dtype != DType::I64)
    invalid_input("expected int32 or int64, not {}", name_of(tensor.dtype));
  const Tensor dense = dense_copy(tensor);
  const auto widen = [](auto elements) {
    return std::vector<std::int64_t>(elements.begin(), elements.end());
  };
  return tensor.dtype == DType::I32 ? widen(dense.elements<std::int32_t>())
                                    : widen(dense.elements<std::int64_t>());
}

Tensor part_of(Tensor whole, std::size_t axis, std::int64_t first, std::int64_t count) {
  whole.data = static_cast<std::byte*>(whole.data) + (first * whole.strides[axis] * size_of(whole.dtype));
  whole.shape[axis] = count;
  return whole;
}

Tensor take(const Tensor& whole, std::size_t axis, std::int64_t position) {
  Tensor part = part_of(whole, axis, position, 1);
  for (Dims* dims : {&part.shape, &part.strides}) {
    std::shift_left(dims->values.begin() + axis, dims->values.end(), 1);
    --dims->rank;
  }
  return part;
}

Dims with_axis_inserted(const Dims& dims, std::size_t axis, std::int64_t value) {
  Dims longer = dims;
  longer.push_back(value);
  std::rotate(longer.values.begin() + axis, longer.values.begin() + dims.size(),
              longer.values.begin() + longer.size());
  return longer;
}

void fill_with(const Tensor& view, const Tensor& tensor, std::string_view what, std::int64_t number) {
  if (tensor.dtype != view.dtype || tensor.shape != view.shape) {
    invalid_input("{} {} is {}{}, where {}{} would fit the others", what, number, name_of(tensor.dtype),
                  to_string(tensor.shape), name_of(view.dtype), to_string(view.shape));
  }
  copy_elements(tensor, view);
}

}  // namespace rabbet::jit
