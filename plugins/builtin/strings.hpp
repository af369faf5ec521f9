#pragma once

// What the operators on strings share. Each runs as one block, and reads its attributes in every call.

#include <array>

#include "rabbet/plugin.hpp"

namespace rabbet::builtin {

/// The shape of an input, which must hold strings.
inline plugin::Shape shape_of_strings(const plugin::ShapeContext& context, std::size_t index) {
  plugin::SymbolicInput input = context.input(index);
  context.require(input.dtype == RABBET_UTF8, "expected strings as input ", index);
  return std::move(input.shape);
}

inline std::vector<std::string_view> read_strings(const plugin::KernelContext& context, std::size_t index) {
  std::vector<std::string_view> texts(context.input(index).element_count());
  std::transform(context.read<const char*>(index), context.read<const char*>(index) + texts.size(),
                 texts.begin(), plugin::text_of);
  return texts;
}

inline void one_block(const plugin::TilingContext&) {}

template <auto Run>
inline constexpr std::array only_kernel{plugin::kernel<Run>()};

template <auto ShapeFunction, auto Run>
constexpr RabbetOperator on_one_block(const char* name, std::span<const RabbetPort> inputs,
                                      std::span<const RabbetPort> outputs,
                                      std::span<const char* const> attributes = {}) {
  return plugin::define({.name = name,
                         .inputs = inputs,
                         .outputs = outputs,
                         .attributes = attributes,
                         .shape = plugin::phase<ShapeFunction>,
                         .tile = plugin::phase<one_block>,
                         .kernels = only_kernel<Run>});
}

inline constexpr std::array only_x{plugin::port("X")};
inline constexpr std::array only_y{plugin::port("Y")};

}  // namespace rabbet::builtin
