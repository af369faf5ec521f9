#include "shape/interval.hpp"

#include "base/checked.hpp"

namespace rabbet {
namespace {

bool is_infinite(std::int64_t bound) {
  return bound == Interval::infinity || bound == Interval::minus_infinity;
}
std::int64_t infinity_with_sign(bool negative) {
  return negative ? Interval::minus_infinity : Interval::infinity;
}

/// `outward` is the infinity that keeps this bound safe.
std::int64_t add_bounds(std::int64_t a, std::int64_t b, std::int64_t outward) {
  std::int64_t sum = 0;
  return a == outward || b == outward || __builtin_add_overflow(a, b, &sum) ? outward : sum;
}

std::int64_t multiply_bounds(std::int64_t a, std::int64_t b) {
  if (a == 0 || b == 0) return 0;
  std::int64_t product = 0;
  const bool unbounded = is_infinite(a) || is_infinite(b) || __builtin_mul_overflow(a, b, &product);
  return unbounded ? infinity_with_sign((a < 0) != (b < 0)) : product;
}

}  // namespace

Interval operator+(const Interval& a, const Interval& b) {
  return {add_bounds(a.low, b.low, Interval::minus_infinity), add_bounds(a.high, b.high, Interval::infinity)};
}

Interval operator*(const Interval& a, const Interval& b) {
  const auto [low, high] = std::minmax({multiply_bounds(a.low, b.low), multiply_bounds(a.low, b.high),
                                        multiply_bounds(a.high, b.low), multiply_bounds(a.high, b.high)});
  return {low, high};
}

Interval floor_div(const Interval& a, const Interval& divisor) {
  const std::int64_t least = std::max<std::int64_t>(divisor.low, 1);
  const std::int64_t most = std::max(divisor.high, least);
  const auto divide = [](std::int64_t bound, std::int64_t by) {
    return is_infinite(bound) ? bound : floor_div(bound, by);
  };
  const Interval quotient{divide(a.low, a.low < 0 ? least : most), divide(a.high, a.high < 0 ? most : least)};
  if (divisor.low > 0) return quotient;
  return {std::min<std::int64_t>(quotient.low, 0), std::max<std::int64_t>(quotient.high, 0)};
}

}  // namespace rabbet
