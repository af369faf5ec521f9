#pragma once

// What the C functions share: errors as statuses, and checks of the caller's pointers and structs.

#include <cstring>

#include "base/error.hpp"
#include "rabbet/rabbet.h"
#include "rabbet/tensor.hpp"

namespace rabbet {

/// Keeps the message for rabbet_last_error.
RabbetStatus report(ErrorKind kind, const char* message);

RabbetStatus with_status(const auto& work) {
  try {
    work();
    return RABBET_OK;
  } catch (const Error& error) {
    return report(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return report(ErrorKind::OutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    return report(ErrorKind::Internal, error.what());
  }
}

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) invalid_input("{} is NULL", name);
  return pointer;
}

template <class T>
std::span<const T> required(const T* elements, std::size_t count, std::string_view name) {
  return {count == 0 ? nullptr : required(elements, name), count};
}

/// Gives the caller what `make` returns, or NULL if it fails.
template <class Handle>
RabbetStatus hand_over(Handle** handle, const auto& make) {
  return with_status([&] {
    *required(handle, "the place for the result") = nullptr;
    *handle = new Handle(make());
  });
}

/// The caller's struct, which may come from an older header or a newer one.
template <class Struct>
std::span<const std::byte> bytes_of(const Struct* given, std::string_view name) {
  const std::size_t size = required(given, name)->struct_size;
  if (size < sizeof(size)) invalid_input("the struct_size of {} is {}; expected its sizeof", name, size);
  return {reinterpret_cast<const std::byte*>(given), size};
}

/// Fields that the caller's header lacks are zero. Those that ours lacks must be.
template <class Struct>
Struct as_current_version(const Struct* given, std::string_view name) {
  const std::span bytes = bytes_of(given, name);
  const std::size_t shared = std::min(bytes.size(), sizeof(Struct));
  if (std::ranges::any_of(bytes.subspan(shared), [](std::byte byte) { return byte != std::byte{}; }))
    unsupported("a field of {} that is newer than this library", name);
  Struct current{};
  std::memcpy(&current, given, shared);
  return current;
}

Tensor tensor_from(const RabbetTensor* pointer);
RabbetTensor view_of(const Tensor& tensor);

}  // namespace rabbet
