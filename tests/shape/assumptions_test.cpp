// A guard has all that a trace relied on, and little else.

#include "shape/assumptions.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/algorithm.hpp"
#include "shape/print.hpp"

namespace rabbet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// A trace of one input, whose sizes are a, b and c.
struct Traced : Assumptions {
  explicit Traced(Dims hints)
      : Assumptions({{DType::F32, 3}},
                    [=](const SymbolSource& source) { return hints[source.position[0]]; }) {}

  std::vector<std::string> conditions() const {
    const std::array<std::string, 3> names{"a", "b", "c"};
    return map_to_vector(guard().conditions, [&](const Expr& expr) { return to_string(expr, names); });
  }

  Expr a = size(0, 0);
  Expr b = size(0, 1);
  Expr c = size(0, 2);
};

TEST(Assumptions, WhatHoldsByRangeOrByChanceRecordsNothing) {
  Traced t({1, 1, 0});
  EXPECT_TRUE(t.expect(t.a >= 0 && t.b + 1 > 0 && floor_mod(t.c, 4) < 4));
  EXPECT_NE(t.resolve(t.a), t.resolve(t.b));
  EXPECT_FALSE(t.resolve(t.c).constant());
  EXPECT_THAT(t.conditions(), ElementsAre());
}

TEST(Assumptions, AQuestionAndItsOppositeAreRecordedOnce) {
  Traced t({8, 3, 5});
  EXPECT_TRUE(t.expect(eq(floor_mod(t.a, 4), 0)));
  EXPECT_FALSE(t.expect(ne(floor_mod(t.a, 4), 0)));
  EXPECT_FALSE(t.expect(t.c < t.b));
  EXPECT_TRUE(t.expect(t.b <= t.c));
  EXPECT_THAT(t.conditions(), ElementsAre("a % 4 == 0", testing::_));
}

TEST(Assumptions, EqualitiesAreUsedFromThenOn) {
  Traced t({6, 6, 6});
  EXPECT_TRUE(t.expect(eq(t.a, t.b) && eq(t.b, t.c)));
  EXPECT_TRUE(t.expect(eq(t.a * t.b, t.c * t.c)));
  EXPECT_EQ(t.resolve(t.b + t.c), 2 * t.a);
  EXPECT_EQ(t.conditions().size(), 2);
}

TEST(Assumptions, APinnedSizeAnswersEveryQuestion) {
  Traced t({2, 12, 5});
  EXPECT_EQ(t.pin(t.b), 12);
  EXPECT_TRUE(t.expect(t.b > 7 && eq(floor_div(t.b, 5), 2)));
  EXPECT_THAT(t.conditions(), ElementsAre("b == 12"));
}

TEST(Assumptions, ABrokenRuleGivesTheRealSizes) {
  Traced t({2, 3, 5});
  const auto broken = [&] { t.require(eq(t.a, t.c), "{} is not in {}", t.a, Shape{t.b, t.c}); };
  EXPECT_THAT(broken, ThrowsMessage<Error>(HasSubstr("2 is not in [3, 5]")));
}

TEST(Assumptions, AllSizesThatPassTheGuardGetTheSameAnswers) {
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed): the same on every run.
  const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
  int passed = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Traced t({below(4), below(4), below(4)});
    const std::array terms{
        t.a, t.b, t.c, t.a * t.b, t.b + t.c, floor_mod(t.a, 2), floor_div(t.c, 2), min(t.a, t.c), Expr(1)};
    const auto term = [&] { return terms[below(terms.size())]; };
    std::vector<std::pair<Expr, bool>> answers;
    for (int i = 0; i < 3; ++i) {
      const Expr question = below(3) == 0 ? term() < term() : eq(term(), term());
      answers.emplace_back(question, t.expect(question));
    }
    for (std::int64_t sizes = 0; sizes < 64; ++sizes) {
      Substitution value = Substitution::of_symbols({sizes % 4, sizes / 4 % 4, sizes / 16});
      const bool passes = !contains(value(t.guard().conditions), 0);
      const bool agrees = std::ranges::all_of(
          answers, [&](const auto& answer) { return value(answer.first) == answer.second; });
      ASSERT_EQ(passes, agrees) << trial << ": " << testing::PrintToString(t.conditions());
      passed += passes ? 1 : 0;
    }
  }
  EXPECT_GT(passed, 1000);
}

}  // namespace
}  // namespace rabbet
