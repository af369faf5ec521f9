// The tile that leaves out the terms whose left factor is zero. A call takes one step of up to 64 terms.
//
// Rows that need much the same terms go together, and share their loads of the weights. Others go one by one.
// Either way a row's terms are added in order, so its neighbours do not change its result.

#include "base/algorithm.hpp"
#include "base/memory.hpp"
#include "schedule/loop/tile_frame.hpp"

namespace rabbet::loop {
namespace {

using schedule::Tiled;

class SparseTile {
 public:
  explicit SparseTile(TileFrame& frame)
      : frame_(frame), tile_(frame.tile), builder_(frame.builder), call_(frame.call) {}

  void emit() {
    const Val zero = builder_.constant(0);
    builder_.loop(call_.ahead, call_.ahead + call_.ahead_stride, builder_.constant(cache_line),
                  [&](Val line) { builder_.prefetch({line}); });

    const Val needs = builder_.stack(std::int64_t{8} * tile_.rows);
    const Variable needed_by_any(zero);
    const Variable lone_terms(zero);
    builder_.loop(zero, call_.row_count, [&](Val row) {
      const Val terms = nonzero_terms(start_of(row));
      // The table goes on with the next tile's rows, whose branches would have to wait for their terms.
      const Val next = start_of(row + call_.row_count);

      for (std::int64_t line = 0; line < 4 * tile_.depth; line += cache_line) builder_.prefetch({next, line});
      builder_.store({needs + row * 8}, terms);
      needed_by_any.set(needed_by_any.get() | terms);
      lone_terms.set(lone_terms.get() + count_bits(terms));
    });

    for (int rows = tile_.rows; rows > 1; --rows) {
      builder_.when(equal(call_.row_count, rows), [&] {
        const Val terms = needed_by_any.get();
        const auto tenths = [](double cycles) { return static_cast<int>(10 * cycles); };
        const Val apart = lone_terms.get() * tenths(Tiled::cycles_of_a_lone_term(tile_.vectors));
        builder_.when(count_bits(terms) * tenths(0.5 * rows * tile_.vectors) < apart, [&] {
          sum_rows(zero, rows, terms);
          builder_.leave(zero);
        });
      });
    }
    builder_.loop(zero, call_.row_count,
                  [&](Val row) { sum_rows(row, 1, builder_.load_here({}, {needs + row * 8})); });
  }

 private:
  Val start_of(Val row) {
    return builder_.load_here({}, {call_.row_addresses + row * 8}) + builder_.load({}, {call_.run_offsets});
  }

  /// A bit for each. A NaN is not zero.
  Val nonzero_terms(Val row) {
    const Val terms = builder_.load({DType::F32, tile_.depth}, {row});
    return bits_of(~equal(terms, 0));
  }

  void sum_rows(Val first, int count, Val terms) {
    const auto rows = map_to_vector(count_to(count), [&](int row) { return start_of(first + row); });
    const Sums sums = frame_.zeros(count);
    const Variable remaining(terms);
    builder_.loop(builder_.constant(0), count_bits(terms), [&](Val) {
      const Val bits = remaining.get();
      const Val term = lowest_bit(bits);
      remaining.set(bits & (bits - 1));
      const auto lefts = map_to_vector(rows, [&](Val row) { return frame_.load_left({row + term * 4}); });
      const Val weights = call_.right + term * (frame_.step_bytes() / tile_.depth);
      for (const int vector : count_to(tile_.vectors)) {
        const Val right = frame_.load_right(weights, vector);
        for (const int row : count_to(count)) {
          const Variable& sum = sums[row * tile_.vectors + vector];
          sum.set(multiply_add(lefts[row], right, sum.get()));
        }
      }
    });
    frame_.deliver(frame_.in_columns(sums), call_.sums + first * frame_.row_bytes());
  }

  TileFrame& frame_;
  const Tiled& tile_;
  Builder& builder_;
  const TileCall& call_;
};

}  // namespace

void emit_sparse_tile(TileFrame& frame) { SparseTile(frame).emit(); }

}  // namespace rabbet::loop
