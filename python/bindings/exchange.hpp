#pragma once

// DLPack's C exchange API, by which PyTorch's tensors cross without a call into Python.

#include <nanobind/nanobind.h>

#include <optional>

#include "rabbet/tensor.hpp"

namespace rabbet::python {

class Exchange {
 public:
  /// Nothing unless this type of array offers the API.
  static std::optional<Exchange> of(nanobind::handle type);

  /// A tensor over the array's memory, valid while the array lives.
  Tensor borrow(nanobind::handle array) const;
  bool is_writable(nanobind::handle array) const;
  /// An array that takes over the tensor's elements.
  nanobind::object adopt(Tensor tensor) const;

 private:
  struct Table;

  explicit Exchange(const Table* table) : table_(table) {}

  const Table* table_;
};

}  // namespace rabbet::python
