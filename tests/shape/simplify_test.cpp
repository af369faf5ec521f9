// Each rule of the simplifier fires, and no mix of them changes a value.

#include <gtest/gtest.h>

#include <random>

#include "base/checked.hpp"
#include "shape/print.hpp"
#include "shape/prove.hpp"
#include "shape/substitute.hpp"
#include "shape/tape.hpp"

namespace rabbet {
namespace {

constexpr std::array<Interval, 4> ranges{{{0, 40}, {1, 12}, {-20, 20}, {0, 3}}};
const Expr n = Expr::symbol(0, ranges[0]);
const Expr positive = Expr::symbol(1, ranges[1]);
const Expr any = Expr::symbol(2, ranges[2]);
const Expr small = Expr::symbol(3, ranges[3]);
const Expr i = Expr::index(0, n);

#define EXPECT_BECOMES(before, after) EXPECT_EQ(to_string(before), to_string(Expr(after)))

TEST(Simplify, SumsAndProductsAreCanonical) {
  EXPECT_BECOMES((n + any) * (n - any), n * n - any * any);
  EXPECT_BECOMES(n * any + 3 - any * n, 3);
  EXPECT_BECOMES(min(n, any), min(any, n));
}

TEST(Simplify, Quotients) {
  EXPECT_BECOMES(floor_div(8 * n + any + 9, 4), 2 * n + 2 + floor_div(any + 1, 4));
  EXPECT_BECOMES(floor_div(4 * n + small, 4), n);
  EXPECT_BECOMES(floor_div(any * n + i, n), any);
  EXPECT_BECOMES(floor_div(n * positive + n, positive + 1), n);
  EXPECT_BECOMES(floor_div(4 * n + small, 8), floor_div(n, 2));
  EXPECT_BECOMES(floor_div(floor_div(n, 2) + 1, 3), floor_div(n + 2, 6));
  EXPECT_BECOMES(*exact_quotient(6 * n * any, 2 * n), 3 * any);
  EXPECT_FALSE(exact_quotient(6 * n + 1, 2));
}

TEST(Simplify, Remainders) {
  EXPECT_BECOMES(floor_mod(8 * n + 5, 4), 1);
  EXPECT_BECOMES(floor_mod(any * n + i, n), i);
  EXPECT_BECOMES(floor_mod(4 * n + small, 8), 4 * floor_mod(n, 2) + small);
  EXPECT_BECOMES(floor_mod(floor_mod(n, 8) + 1, 4), floor_mod(n + 1, 4));
}

TEST(Simplify, Choices) {
  EXPECT_BECOMES(min(n, n + positive), n);
  EXPECT_BECOMES(min(n, i), i);
  EXPECT_BECOMES(max(min(n, any), n), n);
  EXPECT_BECOMES(max(floor_div(n, 2), n), n);
  EXPECT_BECOMES(select(positive > 0, n, any), n);
  EXPECT_BECOMES(select(any > 0, n, n), n);
}

TEST(Simplify, Conditions) {
  EXPECT_BECOMES(i < n, 1);
  EXPECT_BECOMES(small > 3, 0);
  EXPECT_BECOMES(2 * n <= 7, n <= 3);
  EXPECT_BECOMES(eq(n, n + 1), 0);
  EXPECT_BECOMES(eq(small, 4), 0);
  EXPECT_BECOMES(eq(2 * n, 2 * any + 1), 0);
  EXPECT_BECOMES(eq(n, n + positive), 0);
  EXPECT_BECOMES(eq(3 * any, 3 * n), eq(n, any));
  EXPECT_BECOMES(eq(n > 2, 1), n > 2);
  EXPECT_BECOMES(!(n <= any), n >= any + 1);
  EXPECT_BECOMES(!ne(n, any), eq(n, any));
}

TEST(Simplify, OverflowIsAnError) {
  const Expr huge = std::int64_t{1} << 62;
  EXPECT_THROW(huge * n * 4, Error);
  Tape tape;
  TapeWriter{tape}(huge * n);
  std::vector<std::int64_t> values;
  EXPECT_THROW(tape.evaluate(std::array{std::int64_t{4}}, values), Error);
}

/// Draws values for the symbols and an index, and then expressions, each with what plain arithmetic gives.
class Drawing {
 public:
  struct Drawn {
    Expr expr;
    std::int64_t value;
  };

  explicit Drawing(int seed) : random_(seed) {
    for (const Interval range : ranges) symbols.push_back(between(range.low, range.high));
    index = between(0, symbols[1] - 1);
  }

  Drawn expression(int depth) {
    if (depth == 0) return leaf();
    const auto [a, x] = expression(depth - 1);
    const auto [b, y] = expression(static_cast<int>(between(0, depth - 1)));
    const auto [d, z] = divisor();
    switch (between(0, 12)) {
      case 0: return {a + b, x + y};
      case 1: return {a - b, x - y};
      case 2: return {a * b, x * y};
      case 3:
      case 4: return {a * d + b, x * z + y};
      case 5:
      case 6: return {floor_div(a, d), floor_div(x, z)};
      case 7: return {floor_mod(a, d), floor_mod(x, z)};
      case 8: return {min(a, b), std::min(x, y)};
      case 9: return {max(a, b), std::max(x, y)};
      case 10: return {select(a < d, a, b), x < z ? x : y};
      case 11: return {a <= b, x <= y};
      default: return {ne(a, b), x != y};
    }
  }

  std::vector<std::int64_t> symbols;
  std::int64_t index = 0;

 private:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }

  Drawn leaf() {
    const auto id = static_cast<int>(between(0, 5));
    if (id < 4) return {Expr::symbol(id, ranges[id]), symbols[id]};
    const std::int64_t number = between(-9, 9);
    return id == 4 ? Drawn{Expr::index(0, positive), index} : Drawn{number, number};
  }

  Drawn divisor() {
    const std::int64_t number = between(1, 8);
    switch (between(0, 4)) {
      case 0: return {positive, symbols[1]};
      case 1: return {number * positive + small, number * symbols[1] + symbols[3]};
      default: return {number, number};
    }
  }

  std::mt19937 random_;
};

TEST(Simplify, RandomExpressionsKeepTheirValueAndTheTapeAgrees) {
  for (int seed = 0; seed < 5000; ++seed) {
    Drawing drawing(seed);
    const auto [expr, value] = drawing.expression(1 + seed % 4);
    const Expr of_symbols = Substitution::of_index(0, drawing.index)(expr);
    ASSERT_EQ(Substitution::of_symbols(drawing.symbols)(of_symbols).constant(), value)
        << seed << ": " << to_string(expr);
    ASSERT_TRUE(expr.range().contains(value)) << seed << ": " << to_string(expr);

    Tape tape;
    const Slot slot = TapeWriter(tape)(of_symbols);
    std::vector<std::int64_t> values;
    tape.evaluate(drawing.symbols, values);
    ASSERT_EQ(values[slot], value) << seed << ": " << to_string(expr);
  }
}

TEST(Prove, WhatIsProvedHolds) {
  int proved = 0;
  for (int seed = 0; seed < 5000; ++seed) {
    Drawing drawing(seed);
    const auto [a, x] = drawing.expression(seed % 3);
    const auto [b, y] = drawing.expression(seed % 4);
    if (!always_at_most(a, b)) continue;
    ++proved;
    ASSERT_LE(x, y) << seed << ": " << to_string(a) << " <= " << to_string(b);
  }
  EXPECT_GT(proved, 200);
}

}  // namespace
}  // namespace rabbet
