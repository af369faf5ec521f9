#include "runtime/bands.hpp"

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/memory.hpp"
#include "schedule/reach.hpp"
#include "schedule/tiling.hpp"

namespace rabbet::runtime {
namespace {

using schedule::Reach;
using Values = std::span<const std::int64_t>;

Reach reach_of(const Sweep::Access& access, Values values) {
  const auto bytes = [&](Slot slot) { return values[slot] * access.element_bytes; };
  const auto steps = map_to_vector(count_to(access.extents.size()), [&](int axis) {
    return Reach::Step{values[access.extents[axis]], bytes(access.strides[axis])};
  });
  const auto [first, last] = std::ranges::minmax(map_to_vector(access.starts, bytes));
  return {steps, access.row_rank, first, last + access.element_bytes};
}

class Cutter {
 public:
  Cutter(const Sweep& sweep, Values values, const Band& whole, std::int64_t count)
      : sweep_(sweep),
        whole_(whole),
        count_(count),
        reaches_(map_to_vector(sweep.accesses, [&](const auto& access) { return reach_of(access, values); })),
        accesses_of_(sweep.rows.size()),
        band_{std::vector<Stretch>(sweep.rows.size()), std::vector<Stretch>(sweep.buffers.size())} {
    for (const int i : count_to(reaches_.size())) accesses_of_[sweep.accesses[i].chain].push_back(i);
  }

  const Band& next() {
    ++turn_;
    advance_rows();
    advance_bytes();
    return band_;
  }

 private:
  /// The chains that write no strip set the pace. The others do what those need.
  void advance_rows() {
    std::vector<std::int64_t> needed(sweep_.buffers.size());
    for (auto chain = std::ssize(band_.rows) - 1; chain >= 0; --chain) {
      const std::int64_t done = band_.rows[chain].end;
      const std::int64_t all = whole_.rows[chain].end;
      std::int64_t end = done;
      bool sets_pace = true;
      for (const int i : accesses_of_[chain]) {
        const Sweep::Access& access = sweep_.accesses[i];
        if (!access.writes) continue;
        sets_pace &= !sweep_.buffers[access.buffer].is_strip;
        const std::int64_t parts = reaches_[i].rows_before(needed[access.buffer], all * access.rows_per_row);
        end = std::max(end, ceil_div(parts, access.rows_per_row));
      }
      if (sets_pace || turn_ == count_)
        end = std::max(end, all / count_ * turn_ + all % count_ * turn_ / count_);
      end = std::min(done + schedule::in_whole_tiles(end - done, all / count_), all);
      band_.rows[chain] = {done, end};
      for (const int i : accesses_of_[chain]) {
        const Sweep::Access& access = sweep_.accesses[i];
        if (!access.writes && end > done) needed[access.buffer] = std::max(needed[access.buffer], end_of(i));
      }
    }
  }

  /// From the first byte that any row to come touches, to the last that any has touched.
  void advance_bytes() {
    for (Stretch& bytes : band_.bytes) bytes.begin = Interval::infinity;
    for (const int i : count_to(reaches_.size())) {
      const Sweep::Access& access = sweep_.accesses[i];
      const Stretch rows = band_.rows[access.chain];
      Stretch& bytes = band_.bytes[access.buffer];
      if (rows.begin < whole_.rows[access.chain].end)
        bytes.begin = std::min(bytes.begin, reaches_[i].begin_of(rows.begin * access.rows_per_row));
      if (rows.size() > 0) bytes.end = std::clamp(end_of(i), bytes.end, whole_.bytes[access.buffer].end);
    }
    for (Stretch& bytes : band_.bytes)
      bytes.begin = std::clamp<std::int64_t>(bytes.begin, 0, bytes.end) / cache_line * cache_line;
  }

  std::int64_t end_of(int i) const {
    const Sweep::Access& access = sweep_.accesses[i];
    return reaches_[i].end_of(band_.rows[access.chain].end * access.rows_per_row - 1);
  }

  const Sweep& sweep_;
  const Band& whole_;
  std::int64_t count_;
  std::vector<Reach> reaches_;
  std::vector<std::vector<int>> accesses_of_;  ///< By chain.
  Band band_;
  std::int64_t turn_ = 0;
};

}  // namespace

std::vector<Band> cut_into_bands(const Sweep& sweep, Values values, int threads) {
  Band whole;
  std::int64_t strip_bytes = 0;
  for (const Slot rows : sweep.rows) whole.rows.push_back({0, values[rows]});
  for (const auto [bytes, is_strip] : sweep.buffers) {
    whole.bytes.push_back({0, is_strip ? values[bytes] : 0});
    strip_bytes = checked_add(strip_bytes, whole.bytes.back().end);
  }
  const std::int64_t count = schedule::count_bands(strip_bytes, threads);
  if (count == 1) return {whole};
  Cutter cutter(sweep, values, whole, count);
  return map_to_vector(count_to(count), [&](int) { return cutter.next(); });
}

}  // namespace rabbet::runtime
