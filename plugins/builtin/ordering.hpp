#pragma once

// Elements of any dtype as unsigned keys in the same order, so that each algorithm is compiled once.

#include <array>

#include "rabbet/plugin.hpp"

namespace rabbet::builtin {

/// Both zeros have one key. So have all NaNs, and it is the largest.
using Key = std::uint64_t;

struct Ordering {
  static Ordering of(RabbetDType dtype);

  /// From element `from` of `source` to element `to` of `target`.
  void copy(void* target, std::int64_t to, const void* source, std::int64_t from,
            std::int64_t count = 1) const {
    if (count == 0) return;
    std::memcpy(static_cast<char*>(target) + to * element_bytes,
                static_cast<const char*>(source) + from * element_bytes, count * element_bytes);
  }

  std::int64_t element_bytes;
  void (*read_keys)(const void* elements, std::int64_t first, std::int64_t stride, std::span<Key> keys);
};

/// Orders positions from the largest key to the smallest, and equal ones by position.
struct LargestFirst {
  bool operator()(std::int64_t a, std::int64_t b) const {
    return keys[a] != keys[b] ? keys[a] > keys[b] : a < b;
  }

  const Key* keys;
};

/// A tensor as three axes, of which one of its own is the middle one.
struct AroundAxis {
  static AroundAxis of(std::span<const std::int64_t> shape, std::size_t axis) {
    return {plugin::product(shape.first(axis)), shape[axis], plugin::product(shape.subspan(axis + 1))};
  }

  std::int64_t outer, length, inner;
};

/// A negative axis counts from the end.
std::size_t checked_axis(std::int64_t axis, std::int64_t rank);

}  // namespace rabbet::builtin
