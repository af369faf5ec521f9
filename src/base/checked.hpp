#pragma once

// Integer arithmetic on sizes and axes: exact, or an error.

#include <cstdint>

#include "base/error.hpp"

namespace rabbet {

inline std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) invalid_input("a size overflows 64 bits: {} + {}", a, b);
  return sum;
}

inline std::int64_t checked_mul(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) invalid_input("a size overflows 64 bits: {} * {}", a, b);
  return product;
}

/// The user's axis, of which a negative one counts from the end.
inline int checked_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) invalid_input("the axis {} is out of range for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

/// Rounds down. A divisor of 0 gives 0: it occurs only in the index of an empty tensor, which is never read.
inline std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return checked_mul(a, -1);
  return (a / b) - static_cast<std::int64_t>(a % b != 0 && (a < 0) != (b < 0));
}

/// The remainder of floor_div, which has the divisor's sign.
inline std::int64_t floor_mod(std::int64_t a, std::int64_t b) {
  if (b == 0 || b == -1) return 0;
  const std::int64_t remainder = a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

inline std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return floor_div(checked_add(a, b - 1), b); }
inline std::int64_t round_up(std::int64_t a, std::int64_t step) { return ceil_div(a, step) * step; }

}  // namespace rabbet
