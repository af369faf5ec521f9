#include "exchange.hpp"

#include <nanobind/ndarray.h>

#include "arrays.hpp"
#include "base/error.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

struct Version {
  std::uint32_t major = 1;
  std::uint32_t minor = 2;
};

/// DLManagedTensorVersioned.
struct Managed {
  static constexpr std::uint64_t read_only = 1;

  Version version;
  void* context = nullptr;
  void (*deleter)(Managed*) = nullptr;
  std::uint64_t flags = 0;
  nb::dlpack::dltensor view;
};

struct Lent : Managed {
  Tensor tensor;
};

void check(int status) {
  if (status != 0) nb::raise_python_error();
}

}  // namespace

/// DLPackExchangeAPI.
struct Exchange::Table {
  Version version;
  const void* older_table;
  const void* allocate;
  int (*export_managed)(void* array, Managed** managed);
  int (*import_managed)(Managed* managed, void** array);
  int (*describe)(void* array, nb::dlpack::dltensor* view);  ///< It may be null.
};

std::optional<Exchange> Exchange::of(nb::handle type) {
  constexpr const char* name = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return std::nullopt;
  const auto* table = static_cast<const Table*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (table->version.major != Version().major || table->describe == nullptr) return std::nullopt;
  return Exchange(table);
}

Tensor Exchange::borrow(nb::handle array) const {
  nb::dlpack::dltensor view;
  check(table_->describe(array.ptr(), &view));
  if (view.device.device_type != nb::device::cpu::value)
    invalid_input("a tensor is on DLPack device type {}; expected the CPU", view.device.device_type);
  const auto rank = static_cast<std::size_t>(view.ndim);
  Tensor tensor{.dtype = from_dlpack(view.dtype, "a tensor"),
                .shape = Dims({view.shape, rank}),
                .strides = Dims({view.strides, rank}),
                .data = static_cast<std::byte*>(view.data) + view.byte_offset};
  if (view.data == nullptr && tensor.element_count() != 0) invalid_input("a tensor has no memory");
  return tensor;
}

bool Exchange::is_writable(nb::handle array) const {
  Managed* managed = nullptr;
  check(table_->export_managed(array.ptr(), &managed));
  const bool writable = (managed->flags & Managed::read_only) == 0;
  if (managed->deleter != nullptr) managed->deleter(managed);
  return writable;
}

nb::object Exchange::adopt(Tensor tensor) const {
  auto* lent =
      new Lent{{.deleter = [](Managed* managed) { delete static_cast<Lent*>(managed); }}, std::move(tensor)};
  Tensor& held = lent->tensor;
  lent->view = {.data = held.data,
                .device = {nb::device::cpu::value},
                .ndim = static_cast<std::int32_t>(held.shape.size()),
                .dtype = to_dlpack(held.dtype),
                .shape = held.shape.values.data(),
                .strides = held.strides.values.data()};
  void* array = nullptr;
  check(table_->import_managed(lent, &array));
  return nb::steal(static_cast<PyObject*>(array));
}

}  // namespace rabbet::python
