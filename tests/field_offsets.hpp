#pragma once

// Where the fields of the ABI's structs lie.

#include <algorithm>
#include <vector>

namespace rabbet {

using Offsets = std::vector<std::ptrdiff_t>;

template <class Struct, class... Field>
Offsets offsets_of(Field Struct::*... fields) {
  const Struct sample{};
  return {(reinterpret_cast<const char*>(&(sample.*fields)) - reinterpret_cast<const char*>(&sample))...};
}

/// Whether the fields are the struct's first words, in this order.
bool are_words(auto... fields) {
  std::ptrdiff_t next = -8;
  return std::ranges::all_of(offsets_of(fields...),
                             [&](std::ptrdiff_t offset) { return offset == (next += 8); });
}

}  // namespace rabbet
