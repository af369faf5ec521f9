#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "rabbet/error.hpp"

namespace rabbet {

/// Element types, numbered as in ONNX. An element of fewer than 8 bits lies in the low bits of its own byte.
enum class DType : std::uint8_t {
  F32 = 1,
  U8 = 2,
  I8 = 3,
  U16 = 4,
  I16 = 5,
  I32 = 6,
  I64 = 7,
  String = 8,  ///< A `const char*` to UTF-8 that ends with a zero.
  Bool = 9,
  F16 = 10,
  F64 = 11,
  U32 = 12,
  U64 = 13,
  BF16 = 16,
  F8E4M3FN = 17,
  F8E4M3FNUZ = 18,
  F8E5M2 = 19,
  F8E5M2FNUZ = 20,
  U4 = 21,
  I4 = 22,
  F4E2M1 = 23,
  F8E8M0 = 24,
  U2 = 25,
  I2 = 26,
  F6E2M3 = 27,
  F6E3M2 = 28,

  // Values that ONNX does not count as tensors.
  Sequence = 128,  ///< A Tensor. See Tensor::sequence.
  Nothing = 129,   ///< See Tensor::nothing.
};

/// NumPy's name for the type, such as "float32".
RABBET_API std::string_view name_of(DType dtype);
RABBET_API std::int64_t size_of(DType dtype);

/// One integer for each axis, held inline so that a call allocates nothing for shapes.
struct RABBET_API Dims {
  static constexpr std::size_t max_rank = 12;

  Dims() = default;
  Dims(std::initializer_list<std::int64_t> list) : Dims(std::span(list.begin(), list.size())) {}
  explicit Dims(std::span<const std::int64_t> list);

  std::size_t size() const { return rank; }
  bool empty() const { return rank == 0; }
  const std::int64_t* begin() const { return values.data(); }
  const std::int64_t* end() const { return values.data() + rank; }
  std::int64_t& operator[](std::size_t axis) { return values[axis]; }
  std::int64_t operator[](std::size_t axis) const { return values[axis]; }
  void push_back(std::int64_t value);
  bool operator==(const Dims& other) const { return std::ranges::equal(*this, other); }

  std::size_t rank = 0;
  std::array<std::int64_t, max_rank> values{};
};

/// A strided array. Copies share the elements.
struct RABBET_API Tensor {
  /// A dense tensor that owns its elements, which start uninitialised.
  static Tensor allocate(DType dtype, const Dims& shape);
  /// A dense tensor over the caller's memory, which must outlive it. Rabbet never writes to an input.
  static Tensor borrow(DType dtype, const Dims& shape, const void* data);
  /// A dense tensor that owns copies of the strings, which are in row-major order.
  static Tensor strings(const Dims& shape, std::span<const std::string_view> texts);
  /// A sequence. It has one axis, and `elements<Tensor>()` are its items.
  static Tensor sequence(std::vector<Tensor> items);
  /// An optional without a value. One with a value is just that value.
  static Tensor nothing();

  std::int64_t element_count() const;
  std::int64_t byte_count() const { return element_count() * size_of(dtype); }
  /// Whether the elements lie in row-major order without gaps. Outputs do, but for a growing cache.
  bool is_dense() const;

  /// The elements of a dense tensor.
  template <class T>
  std::span<T> elements() const {
    return {static_cast<T*>(data), static_cast<std::size_t>(element_count())};
  }

  DType dtype = DType::F32;
  Dims shape;
  Dims strides;  ///< In elements. They may be zero or negative.
  void* data = nullptr;
  std::shared_ptr<const void> owner;  ///< Keeps `data` alive; null for borrowed memory.
};

/// The strides of a dense tensor.
RABBET_API Dims dense_strides(const Dims& shape);

}  // namespace rabbet
