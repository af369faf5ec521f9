// The tile that multiplies every term: plainly, in words, or in pairs.

#include "base/algorithm.hpp"
#include "base/memory.hpp"
#include "schedule/loop/tile_frame.hpp"

namespace rabbet::loop {
namespace {

using schedule::Tiled;

/// False for a NaN or an infinity.
Val is_finite(Val x) { return equal(x - x, 0); }

class DenseTile {
 public:
  explicit DenseTile(TileFrame& frame)
      : frame_(frame), tile_(frame.tile), builder_(frame.builder), call_(frame.call) {}

  void emit() {
    const Val unsettled = tile_.pairs() ? builder_.stack(tile_.rows * frame_.row_bytes()) : Val();
    for (int rows = tile_.rows; rows >= 1; --rows) {
      builder_.when(equal(call_.row_count, rows), [&] {
        const Sums sums = sum_rows(call_.row_addresses, rows, tile_.pairs());
        builder_.when(tile_.pairs() ? all_rows_finite(sums) : builder_.constant(1, DType::Bool), [&] {
          frame_.deliver(sums, call_.sums);
          builder_.leave(builder_.constant(0));
        });
        if (tile_.pairs()) frame_.store(sums, unsettled);
      });
    }
    if (tile_.pairs()) settle(unsettled);
  }

 private:
  void add_step(const Sums& sums, const std::vector<Val>& rows, Val offset, Val right, bool in_pairs) {
    const auto l = [&](int sum, int term) {
      return frame_.load_left({rows[sum / tile_.vectors] + offset, term * size_of(frame_.vector.dtype)});
    };
    const auto r = [&](int sum, int term) {
      return frame_.load_right(right, term * tile_.vectors + sum % tile_.vectors);
    };
    for (int term = 0; term < (tile_.pairs() ? 3 : 1); ++term) {
      if (in_pairs && term == 1) continue;
      for (const int i : count_to(sums.size())) {
        const Val sum = sums[i].get();
        if (in_pairs && term == 0) {
          const Val first = l(i, 0) + r(i, 1);
          sums[i].set(multiply_into(first, l(i, 1) + r(i, 0), sum));
        } else {
          const std::array factors{l(i, term), r(i, term)};
          sums[i].set(frame_.takes_words() ? dot_add(factors[0], factors[1], sum, frame_.right_dtype)
                                           : multiply_add(factors[0], factors[1], sum));
        }
      }
    }
  }

  /// Where many tiles share the prefetching, each has only a few lines to ask for.
  void prefetch(const Variable& ahead, std::int64_t most_bytes) {
    const Val first = ahead.get();
    const auto lines = [&](std::int64_t from, std::int64_t to) {
      for (; from < to; from += cache_line) builder_.prefetch({first, from});
    };
    const std::int64_t few = most_bytes <= 4 * cache_line ? most_bytes : 2 * cache_line;
    lines(0, few);
    if (few < most_bytes) builder_.when(call_.ahead_stride > few, [&] { lines(few, most_bytes); });
    ahead.set(first + call_.ahead_stride);
  }

  Sums sum_rows(Val table, int count, bool in_pairs) {
    const bool is_packed = tile_.right != Tiled::Right::Strided;
    const Val right_stride = is_packed ? builder_.constant(frame_.step_bytes()) : call_.right_stride;
    const auto rows = map_to_vector(
        count_to(count), [&](int row) { return builder_.load_here({}, {table, std::int64_t{8} * row}); });
    const Sums sums = frame_.zeros(count);
    const Variable ahead(call_.ahead);

    builder_.loop(builder_.constant(0), call_.runs, [&](Val run) {
      const Variable offset(builder_.load({}, {call_.run_offsets + run * 8}));
      const Val first = call_.right + run * call_.right_run_stride;
      builder_.loop(first, first + call_.steps * right_stride, right_stride, [&](Val right) {
        if (is_packed) prefetch(ahead, frame_.step_bytes());
        add_step(sums, rows, offset.get(), right, in_pairs);
        offset.set(offset.get() + call_.left_stride);
      });
    });
    return frame_.in_columns(sums);
  }

  /// One element that is not finite makes its whole row so.
  Val all_rows_finite(const Sums& sums) const {
    Val total = sums.front().get();
    for (std::size_t i = tile_.vectors; i < sums.size(); i += tile_.vectors) total = total + sums[i].get();
    return is_finite(shuffle(total, total, {0}));
  }

  /// Pairs turn an infinity into a NaN, so what is not finite is summed again, plainly.
  void settle(Val unsettled) {
    builder_.loop(builder_.constant(0), call_.row_count, [&](Val row) {
      const Sums sums = sum_rows(call_.row_addresses + row * 8, 1, /*in_pairs=*/false);
      const Val start = row * frame_.row_bytes();
      for (const int i : count_to(sums.size())) {
        const Val paired = builder_.load_here(frame_.vector, {unsettled + start, i * frame_.vector_bytes()});
        sums[i].set(select(is_finite(paired), paired, sums[i].get()));
      }
      frame_.deliver(sums, call_.sums + start);
    });
  }

  TileFrame& frame_;
  const Tiled& tile_;
  Builder& builder_;
  const TileCall& call_;
};

}  // namespace

void emit_dense_tile(TileFrame& frame) { DenseTile(frame).emit(); }

}  // namespace rabbet::loop
