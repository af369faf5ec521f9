#pragma once

// A typed layer over plugin.h, in headers alone. No C++ type or exception leaves the package's library.

#include <new>

#include "rabbet/plugin/launch.hpp"
#include "rabbet/plugin/shape.hpp"

namespace rabbet::plugin {

template <class Typed>
Typed context_taken_by(void (*)(const Typed&));

/// Does the work, and reports any exception to the host.
RabbetStatus status_of(RabbetHost* host, const auto& work) noexcept {
  try {
    work();
    return RABBET_OK;
  } catch (const Error& error) {
    return host->fail(host, error.status, error.what());
  } catch (const std::bad_alloc&) {
    return host->fail(host, RABBET_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return host->fail(host, RABBET_FAILED, error.what());
  } catch (...) {
    return host->fail(host, RABBET_FAILED, "an exception of an unknown type");
  }
}

/// Makes a C function of one that takes a ShapeContext, ParseContext, TilingContext or KernelContext.
template <auto Function, class Typed = decltype(context_taken_by(Function))>
RabbetStatus phase(typename Typed::Raw* raw) noexcept {
  return status_of(raw->host, [&] { Function(Typed(raw)); });
}

// NOLINTBEGIN(readability-redundant-member-init): without them, GCC warns authors who leave a field out.
/// RabbetOperator, with spans for its arrays.
struct Definition {
  const char* name = nullptr;
  std::uint32_t tiling_version = 1;
  std::span<const RabbetPort> inputs = {};
  std::span<const RabbetPort> outputs = {};
  std::span<const char* const> attributes = {};
  RabbetStatus (*shape)(RabbetShapeContext*) = nullptr;
  RabbetStatus (*parse)(RabbetParseContext*) = nullptr;
  const char* compile_text = nullptr;
  RabbetStatus (*tile)(RabbetTilingContext*) = nullptr;
  std::span<const RabbetKernel> kernels = {};
};
// NOLINTEND(readability-redundant-member-init)

constexpr RabbetOperator define(const Definition& given) {
  return {.struct_size = sizeof(RabbetOperator),
          .name = given.name,
          .tiling_version = given.tiling_version,
          .input_count = given.inputs.size(),
          .inputs = given.inputs.data(),
          .output_count = given.outputs.size(),
          .outputs = given.outputs.data(),
          .attribute_count = given.attributes.size(),
          .attributes = given.attributes.data(),
          .shape = given.shape,
          .parse = given.parse,
          .compile_text = given.compile_text,
          .tile = given.tile,
          .kernel_count = given.kernels.size(),
          .kernels = given.kernels.data()};
}

constexpr RabbetPort port(const char* name, std::uint32_t flags = 0) { return {name, flags}; }

template <auto Function>
constexpr RabbetKernel kernel(std::uint64_t key = 0) {
  return {key, phase<Function>};
}

}  // namespace rabbet::plugin
