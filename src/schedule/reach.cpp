#include "schedule/reach.hpp"

#include <utility>

namespace rabbet::schedule {

Reach::Reach(std::span<const Step> steps, int row_rank, std::int64_t begin, std::int64_t end)
    : begin_(begin), end_(end) {
  std::int64_t covered = 0;  // By the row axes so far.
  for (auto axis = std::ssize(steps) - 1; axis >= 0; --axis) {
    Step step = steps[axis];
    if (step.extent <= 1) continue;
    if (axis >= row_rank || step.stride < 0) widen(step);
    if (axis >= row_rank) continue;
    if (step.stride < covered) {
      for (Step& inner : row_steps_) widen(inner);
      covered = 0;
    }
    covered += step.stride * (step.extent - 1);
    row_steps_.push_back(step);
  }
}

void Reach::widen(Step& step) {
  const std::int64_t length = std::exchange(step.stride, 0) * (step.extent - 1);
  (length < 0 ? begin_ : end_) += length;
}

std::int64_t Reach::offset_of(std::int64_t row) const {
  std::int64_t offset = 0;
  for (const auto [extent, stride] : row_steps_) {
    offset += row % extent * stride;
    row /= extent;
  }
  return offset;
}

std::int64_t Reach::rows_before(std::int64_t offset, std::int64_t rows) const {
  std::int64_t count = 0;
  while (count < rows) {
    const std::int64_t middle = count + (rows - count) / 2;
    if (begin_of(middle) < offset) {
      count = middle + 1;
    } else {
      rows = middle;
    }
  }
  return count;
}

}  // namespace rabbet::schedule
