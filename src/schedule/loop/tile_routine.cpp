#include "schedule/loop/tile_routine.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"
#include "base/memory.hpp"
#include "schedule/loop/terms.hpp"

namespace rabbet::loop {
namespace {

using schedule::Tiled;

constexpr std::array arguments{&TileCall::row_count,
                               &TileCall::row_addresses,
                               &TileCall::left_offset,
                               &TileCall::left_run_stride,
                               &TileCall::left_stride,
                               &TileCall::right,
                               &TileCall::right_run_stride,
                               &TileCall::right_stride,
                               &TileCall::runs,
                               &TileCall::steps,
                               &TileCall::sums,
                               &TileCall::adds_to_sums,
                               &TileCall::ahead,
                               &TileCall::ahead_stride};

DType right_dtype_of(const Stage& stage) { return stage[stage[*stage.reduction()].operands[1]].dtype; }

void interleave(const Variable& even, const Variable& odd) {
  const Val first = even.get();
  const Val second = odd.get();
  const int lanes = first.lanes();
  const auto half = [&](int start) {
    return shuffle(first, second, map_to_vector(count_to(lanes), [&](int lane) {
                     return start + lane / 2 + lane % 2 * lanes;
                   }));
  };
  even.set(half(0));
  odd.set(half(lanes / 2));
}

/// False for a NaN or an infinity.
Val is_finite(Val x) { return equal(x - x, 0); }

class Routine {
 public:
  explicit Routine(const Stage& stage)
      : tile_(std::get<Tiled>(stage.strategy)),
        vector_{stage[*stage.reduction()].dtype, tile_.lanes},
        right_dtype_(right_dtype_of(stage)) {
    for (const int position : count_to(arguments.size()))
      call_.*arguments.at(position) = builder_.argument(position);
  }

  Function emit(std::string name) {
    const Val unsettled = tile_.pairs() ? builder_.stack(tile_.rows * row_bytes()) : Val();
    for (int rows = tile_.rows; rows >= 1; --rows) {
      builder_.when(equal(call_.row_count, rows), [&] {
        const Sums sums = sum_rows(call_.row_addresses, rows, tile_.pairs());
        builder_.when(tile_.pairs() ? all_rows_finite(sums) : builder_.constant(1, DType::Bool), [&] {
          deliver(sums, call_.sums);
          builder_.leave(builder_.constant(0));
        });
        if (tile_.pairs()) store(sums, unsettled);
      });
    }
    if (tile_.pairs()) settle(unsettled);
    return builder_.finish(std::move(name));
  }

 private:
  using Sums = std::vector<Variable>;  ///< Row by row.

  std::int64_t vector_bytes() const { return tile_.lanes * size_of(vector_.dtype); }
  std::int64_t row_bytes() const { return tile_.sums_stride() * size_of(vector_.dtype); }
  bool takes_words() const { return tile_.depth > 1 && !tile_.pairs() && tile_.lanes_per_column == 1; }
  /// Whether one load gives two vectors, of the even columns and of the odd ones, at one instruction each.
  bool loads_alternate_columns() const {
    return right_dtype_ == DType::BF16 && !takes_words() && tile_.lanes_per_column == 1 &&
           tile_.vectors % 2 == 0;
  }

  Val load_left(Address address) {
    const Val terms =
        builder_.load({takes_words() ? DType::U32 : vector_.dtype, tile_.lanes_per_column}, address);
    if (terms.lanes() == 1) return terms;
    return shuffle(terms, terms,
                   map_to_vector(count_to(tile_.lanes), [&](int lane) { return lane % terms.lanes(); }));
  }

  Val load_right(Val step, int vector) {
    const std::int64_t bytes = size_of(right_dtype_) * tile_.lanes;
    if (takes_words()) return builder_.load({DType::U32, tile_.lanes}, {step, vector * bytes * tile_.depth});
    if (!loads_alternate_columns())
      return from_stored(builder_.load({stored_dtype(right_dtype_), tile_.lanes}, {step, vector * bytes}),
                         right_dtype_);
    const Val both = builder_.load({DType::U32, tile_.lanes}, {step, (vector - vector % 2) * bytes});
    return bitcast(vector % 2 == 0 ? both << 16 : both & 0xffff0000, DType::F32);
  }

  void add_step(const Sums& sums, const std::vector<Val>& rows, Val offset, Val right, bool in_pairs) {
    const auto l = [&](int sum, int term) {
      return load_left({rows[sum / tile_.vectors] + offset, term * size_of(vector_.dtype)});
    };
    const auto r = [&](int sum, int term) {
      return load_right(right, term * tile_.vectors + sum % tile_.vectors);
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
          sums[i].set(takes_words() ? dot_add(factors[0], factors[1], sum, right_dtype_)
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
    const std::int64_t step_bytes = tile_.panel() * tile_.depth * size_of(right_dtype_);
    const bool is_packed = tile_.right != Tiled::Right::Strided;
    const Val right_stride = is_packed ? builder_.constant(step_bytes) : call_.right_stride;
    const auto rows = map_to_vector(
        count_to(count), [&](int row) { return builder_.load_here({}, {table, std::int64_t{8} * row}); });
    Sums sums = map_to_vector(count_to(rows.size() * tile_.vectors), [&](int) {
      return Variable(splat(builder_.constant(0, vector_.dtype), tile_.lanes));
    });
    const Variable ahead(call_.ahead);

    builder_.loop(builder_.constant(0), call_.runs, [&](Val run) {
      const Variable offset(call_.left_offset + run * call_.left_run_stride);
      const Val first = call_.right + run * call_.right_run_stride;
      builder_.loop(first, first + call_.steps * right_stride, right_stride, [&](Val right) {
        if (is_packed) prefetch(ahead, step_bytes);
        add_step(sums, rows, offset.get(), right, in_pairs);
        offset.set(offset.get() + call_.left_stride);
      });
    });
    for (std::size_t i = 0; loads_alternate_columns() && i < sums.size(); i += 2)
      interleave(sums[i], sums[i + 1]);
    for (int left = tile_.lanes_per_column; left > 1; left /= 2) sums = add_neighbours(sums, count);
    return sums;
  }

  /// Halves each row, by adding its lanes two by two.
  Sums add_neighbours(const Sums& sums, int rows) const {
    const std::size_t width = sums.size() / rows;
    Sums halves;
    for (std::size_t i = 0; i < sums.size(); i += i % width + 1 < width ? 2 : 1) {
      const Val first = sums[i].get();
      const Val second = i % width + 1 < width ? sums[i + 1].get() : first;
      const auto every_other = [&](int start) {
        return shuffle(first, second,
                       map_to_vector(count_to(tile_.lanes), [&](int lane) { return 2 * lane + start; }));
      };
      const Val even = every_other(0);
      halves.emplace_back(even + every_other(1));
    }
    return halves;
  }

  void store(const Sums& sums, Val to) {
    for (const int i : count_to(sums.size())) builder_.store({to, i * vector_bytes()}, sums[i].get());
  }

  void deliver(const Sums& sums, Val to) {
    builder_.when(call_.adds_to_sums > 0, [&] {
      for (const int i : count_to(sums.size())) {
        const Val earlier = builder_.load_here(vector_, {to, i * vector_bytes()});
        sums[i].set(earlier + sums[i].get());
      }
    });
    store(sums, to);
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
      for (const int i : count_to(sums.size())) {
        const Val paired = builder_.load_here(vector_, {unsettled + row * row_bytes(), i * vector_bytes()});
        sums[i].set(select(is_finite(paired), paired, sums[i].get()));
      }
      deliver(sums, call_.sums + row * row_bytes());
    });
  }

  const Tiled& tile_;
  Type vector_;
  DType right_dtype_;
  Builder builder_{arguments.size()};
  TileCall call_;
};

}  // namespace

std::string routine_name(const Stage& stage) {
  const auto& tile = std::get<Tiled>(stage.strategy);
  return fmt::format("tile_{}_{}_{}x{}x{}{}{}", name_of(stage[*stage.reduction()].dtype),
                     name_of(right_dtype_of(stage)), tile.rows, tile.panel(), tile.depth,
                     tile.lanes_per_column > 1 ? "_shared" : "",
                     tile.right == Tiled::Right::Strided ? "" : "_packed");
}

void call_routine(const Stage& stage, const TileCall& call) {
  call.sums.builder().call(routine_name(stage),
                           map_to_vector(arguments, [&](auto member) { return call.*member; }));
}

Function emit_routine(const Stage& stage) { return Routine(stage).emit(routine_name(stage)); }

}  // namespace rabbet::loop
