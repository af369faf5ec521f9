#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace rabbet::schedule {

/// Bounds on the offsets that each row of a stage touches in a buffer. Neither bound falls from row to row.
class Reach {
 public:
  struct Step {
    std::int64_t extent = 0;
    std::int64_t stride = 0;
  };

  /// For accesses that cover [begin, end) where all indices are 0. The first steps are the row axes.
  Reach(std::span<const Step> steps, int row_rank, std::int64_t begin, std::int64_t end);

  std::int64_t begin_of(std::int64_t row) const { return offset_of(row) + begin_; }
  std::int64_t end_of(std::int64_t row) const { return offset_of(row) + end_; }
  /// How many of the rows may touch something before the offset.
  std::int64_t rows_before(std::int64_t offset, std::int64_t rows) const;

 private:
  std::int64_t offset_of(std::int64_t row) const;
  /// Makes every row stand for all the steps of this axis.
  void widen(Step& step);

  std::vector<Step> row_steps_;  ///< Innermost first.
  std::int64_t begin_;
  std::int64_t end_;
};

}  // namespace rabbet::schedule
