#include "onnx/tensors.hpp"

#include <cstring>

#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "base/memory.hpp"
#include "base/tensor.hpp"
#include "onnx/limits.hpp"
#include "onnx/wire.hpp"

namespace rabbet::onnx {
namespace {

using List = TensorProto::List;

DType read_dtype(std::int64_t number) {
  if (const std::optional<DType> dtype = dtype_from_onnx(number)) return *dtype;
  if (number <= 0) invalid_model("it has no element type");
  if (number == 14 || number == 15) unsupported("the element type complex{}", number == 14 ? 64 : 128);
  unsupported("the element type number {}", number);
}

List list_for(DType dtype) {
  switch (dtype) {
    case DType::F32: return List::Floats;
    case DType::F64: return List::Doubles;
    case DType::I64: return List::Int64s;
    case DType::U32:
    case DType::U64: return List::UInt64s;
    default: return List::Int32s;  // Floats of 16 bits and fewer too, as their bits.
  }
}

/// A tensor with no elements yet, whose size in bytes is known not to overflow.
Tensor layout_of(DType dtype, std::span<const std::int64_t> dims) {
  const Tensor layout = Tensor::borrow(dtype, Dims(dims), nullptr);
  checked_mul(layout.element_count(), size_of(dtype));
  return layout;
}

/// Turns the runs of a typed list into what raw_data would hold.
Bytes decode_list(const TensorProto& tensor, DType dtype, const Bytes& file) {
  const List list = list_for(dtype);
  if (std::ranges::any_of(tensor.runs, [&](const auto& run) { return run.list != list; }))
    invalid_model("its elements are in a field that cannot hold {}", name_of(dtype));
  const bool verbatim = list == List::Floats || list == List::Doubles;
  if (verbatim && tensor.runs.size() == 1) return {.view = tensor.runs[0].encoded, .owner = file.owner};

  const auto raw = std::make_shared<std::string>();
  const std::int64_t size = size_of(dtype);
  const auto append_low_bytes = [&](std::int64_t value) {
    if (dtype == DType::Bool) value = static_cast<std::int64_t>(value != 0);
    raw->append(reinterpret_cast<const char*>(&value), size);
  };
  for (const TensorProto::Run& run : tensor.runs) {
    if (verbatim) {
      raw->append(run.encoded);
    } else {
      for_each_varint(run.encoded, append_low_bytes);
    }
  }
  return {.view = *raw, .owner = raw};
}

/// A list holds each 6-bit element on its own. All else is packed.
int stored_bits(const TensorProto& tensor, DType dtype) {
  const bool is_list = !tensor.is_external && !tensor.raw_data;
  return is_list && bits_of(dtype) == 6 ? 8 : bits_of(dtype);
}

Bytes elements_of(const TensorProto& tensor, DType dtype, std::int64_t length, Storage& storage) {
  if (tensor.is_external) return storage.external(tensor.external_data, length);
  if (tensor.raw_data) return {.view = *tensor.raw_data, .owner = storage.main().owner};
  return decode_list(tensor, dtype, storage.main());
}

/// Gives each element a byte of its own. They are packed from the least significant bit on.
Tensor unpack(std::string_view packed, const Tensor& layout) {
  const int bits = bits_of(layout.dtype);
  const auto* next = packed.begin();
  unsigned pending = 0;
  int pending_bits = 0;
  Tensor result = Tensor::allocate(layout.dtype, layout.shape);
  for (std::uint8_t& element : result.elements<std::uint8_t>()) {
    if (pending_bits < bits) {
      pending |= static_cast<std::uint8_t>(*next++) << pending_bits;
      pending_bits += 8;
    }
    element = pending & ((1U << bits) - 1);
    pending >>= bits;
    pending_bits -= bits;
  }
  return result;
}

/// The row-major position of the element at these coordinates.
std::int64_t position_in(const Dims& shape, std::span<const std::int64_t> coordinates) {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (coordinates[axis] < 0 || coordinates[axis] >= shape[axis])
      invalid_model("the sparse index {} lies outside {}", to_string(Dims(coordinates)), to_string(shape));
    position = checked_mul(position, shape[axis]) + coordinates[axis];
  }
  return position;
}

}  // namespace

TensorInfo read_info(const ValueInfoProto& value) {
  if (!value.other_kind.empty()) unsupported("{}", value.other_kind);
  TensorInfo info{.name = std::string(value.name),
                  .shape = value.shape,
                  .is_sequence = value.is_sequence,
                  .is_optional = value.is_optional};
  if (value.elem_type != 0) info.dtype = read_dtype(value.elem_type);
  if (info.shape && info.shape->size() > Dims::max_rank)
    unsupported("{} axes; the limit is {}", info.shape->size(), Dims::max_rank);
  return info;
}

Tensor read_tensor(const TensorProto& tensor, Storage& storage) {
  Tensor result = layout_of(read_dtype(tensor.data_type), tensor.dims);
  if (result.dtype == DType::String) {
    if (std::ssize(tensor.strings) != result.element_count())
      invalid_model("it holds {} strings; expected those of {}", tensor.strings.size(),
                    to_string(result.shape));
    return Tensor::strings(result.shape, tensor.strings);
  }
  const int bits = stored_bits(tensor, result.dtype);
  const std::int64_t length =
      bits < 8 ? ceil_div(checked_mul(result.element_count(), bits), 8) : result.byte_count();
  Bytes elements = elements_of(tensor, result.dtype, length, storage);
  if (std::ssize(elements.view) != length) {
    invalid_model("it holds {} bytes; expected {} for {} {}", elements.view.size(), length,
                  name_of(result.dtype), to_string(result.shape));
  }
  if (bits < 8) return unpack(elements.view, result);
  result.data = const_cast<char*>(elements.view.data());
  result.owner = std::move(elements.owner);
  return result.byte_count() > graph::owned_constant_bytes ? result : dense_copy(result);
}

Tensor read_tensor(const SparseTensorProto& sparse, Storage& storage) {
  const Tensor values = read_tensor(sparse.values, storage);
  if (values.dtype == DType::String) unsupported("a sparse tensor of strings");
  Tensor dense = layout_of(values.dtype, sparse.dims);
  if (dense.byte_count() > max_sparse_bytes)
    unsupported("a sparse tensor of {} bytes; the limit is {}", dense.byte_count(), max_sparse_bytes);
  const std::shared_ptr<std::byte> zeros = allocate_pages(dense.byte_count());
  dense.data = zeros.get();
  dense.owner = zeros;
  const std::int64_t count = values.element_count();
  if (count == 0) return dense;

  // An index is a row of coordinates, or one coordinate in the flattened tensor.
  const Tensor indices = dense_copy(read_tensor(sparse.indices, storage));
  const bool flat = indices.shape == Dims{count};
  const Dims indexed = flat ? Dims{dense.element_count()} : dense.shape;
  const Dims rows{count, static_cast<std::int64_t>(dense.shape.size())};
  if (indices.dtype != DType::I64 || !(flat || indices.shape == rows)) {
    invalid_model("its sparse indices are {} {}; expected int64 [{}] or {}", name_of(indices.dtype),
                  to_string(indices.shape), count, to_string(rows));
  }
  const std::int64_t size = size_of(values.dtype);
  for (std::int64_t row = 0; row < count; ++row) {
    const auto coordinates = indices.elements<std::int64_t>().subspan(row * indexed.size(), indexed.size());
    std::memcpy(zeros.get() + (position_in(indexed, coordinates) * size),
                static_cast<const std::byte*>(values.data) + (row * size), size);
  }
  return dense;
}

}  // namespace rabbet::onnx
