#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace rabbet {

/// The integers from `low` to `high`, both included. The extremes of int64 stand for infinity.
struct Interval {
  static constexpr std::int64_t infinity = std::numeric_limits<std::int64_t>::max();
  static constexpr std::int64_t minus_infinity = std::numeric_limits<std::int64_t>::min();

  std::int64_t low = minus_infinity;
  std::int64_t high = infinity;

  bool contains(std::int64_t value) const { return low <= value && value <= high; }
  bool contains(const Interval& other) const { return low <= other.low && other.high <= high; }
};

Interval operator+(const Interval& a, const Interval& b);
Interval operator*(const Interval& a, const Interval& b);
/// For a divisor that is not negative.
Interval floor_div(const Interval& a, const Interval& divisor);

}  // namespace rabbet
