#include "schedule/reach.hpp"

#include <gtest/gtest.h>

#include <random>

namespace rabbet::schedule {
namespace {

TEST(Reach, BoundsEveryAccessAndNeverFalls) {
  std::minstd_rand random;  // NOLINT(*-msc*, *-random-generator-seed): a failure must repeat.
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<Reach::Step> steps(between(0, 4));
    const int row_rank = between(0, static_cast<int>(steps.size()));
    std::int64_t points = 1;
    std::int64_t rows = 1;
    for (int axis = 0; axis < std::ssize(steps); ++axis) {
      steps[axis] = {between(1, 4), between(-3, 40 >> axis)};
      points *= steps[axis].extent;
      if (axis < row_rank) rows = points;
    }
    const Reach reach(steps, row_rank, 0, 1);
    for (std::int64_t point = 0; point < points; ++point) {
      std::int64_t offset = 0;
      std::int64_t rest = point;
      for (auto step = steps.rbegin(); step != steps.rend(); rest /= step++->extent)
        offset += rest % step->extent * step->stride;
      const std::int64_t row = point / (points / rows);
      ASSERT_LE(reach.begin_of(row), offset);
      ASSERT_LT(offset, reach.end_of(row));
      ASSERT_LT(row, reach.rows_before(offset + 1, rows));
      ASSERT_LE(reach.begin_of(std::max<std::int64_t>(row - 1, 0)), reach.begin_of(row));
    }
  }
}

TEST(Reach, IsExactForAWindow) {
  const std::vector<Reach::Step> steps{{6, 10}, {8, 1}, {3, 10}, {3, 1}};
  const Reach reach(steps, 2, 0, 1);
  EXPECT_EQ(reach.begin_of(9), 11);
  EXPECT_EQ(reach.end_of(9), 34);
  EXPECT_EQ(reach.rows_before(11, 48), 9);
}

}  // namespace
}  // namespace rabbet::schedule
