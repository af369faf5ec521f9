#include "schedule/loop/tile_frame.hpp"

#include "base/algorithm.hpp"
#include "schedule/loop/terms.hpp"

namespace rabbet::loop {
namespace {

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

/// Halves each row, by adding its lanes two by two.
Sums add_neighbours(const Sums& sums, std::size_t rows) {
  const std::size_t width = sums.size() / rows;
  Sums halves;
  for (std::size_t i = 0; i < sums.size(); i += i % width + 1 < width ? 2 : 1) {
    const Val first = sums[i].get();
    const Val second = i % width + 1 < width ? sums[i + 1].get() : first;
    const auto every_other = [&](int start) {
      return shuffle(first, second,
                     map_to_vector(count_to(first.lanes()), [&](int lane) { return 2 * lane + start; }));
    };
    const Val even = every_other(0);
    halves.emplace_back(even + every_other(1));
  }
  return halves;
}

}  // namespace

TileFrame::TileFrame(const Stage& stage)
    : tile(std::get<schedule::Tiled>(stage.strategy)),
      vector{stage[*stage.reduction()].dtype, tile.lanes},
      right_dtype(stage.right_factor().dtype),
      builder(tile_arguments.size()) {
  for (const int position : count_to(tile_arguments.size()))
    call.*tile_arguments.at(position) = builder.argument(position);
}

/// Whether one load gives two vectors, of the even columns and of the odd ones, at one instruction each.
bool TileFrame::loads_alternate_columns() const {
  return right_dtype == DType::BF16 && !takes_words() && tile.lanes_per_column == 1 && tile.vectors % 2 == 0;
}

Val TileFrame::load_left(Address address) {
  const Val terms = builder.load({takes_words() ? DType::U32 : vector.dtype, tile.lanes_per_column}, address);
  if (terms.lanes() == 1) return terms;
  return shuffle(terms, terms,
                 map_to_vector(count_to(tile.lanes), [&](int lane) { return lane % terms.lanes(); }));
}

Val TileFrame::load_right(Val step, int position) {
  const std::int64_t bytes = size_of(right_dtype) * tile.lanes;
  if (takes_words()) return builder.load({DType::U32, tile.lanes}, {step, position * bytes * tile.depth});
  if (!loads_alternate_columns())
    return from_stored(builder.load({stored_dtype(right_dtype), tile.lanes}, {step, position * bytes}),
                       right_dtype);
  const Val both = builder.load({DType::U32, tile.lanes}, {step, (position - position % 2) * bytes});
  return bitcast(position % 2 == 0 ? both << 16 : both & 0xffff0000, DType::F32);
}

Sums TileFrame::zeros(int rows) {
  return map_to_vector(count_to(std::int64_t{rows} * tile.vectors),
                       [&](int) { return Variable(splat(builder.constant(0, vector.dtype), tile.lanes)); });
}

Sums TileFrame::in_columns(Sums sums) const {
  const std::size_t rows = sums.size() / tile.vectors;
  for (std::size_t i = 0; loads_alternate_columns() && i < sums.size(); i += 2)
    interleave(sums[i], sums[i + 1]);
  for (int left = tile.lanes_per_column; left > 1; left /= 2) sums = add_neighbours(sums, rows);
  return sums;
}

void TileFrame::store(const Sums& sums, Val to) {
  for (const int i : count_to(sums.size())) builder.store({to, i * vector_bytes()}, sums[i].get());
}

void TileFrame::deliver(const Sums& sums, Val to) {
  builder.when(call.adds_to_sums > 0, [&] {
    for (const int i : count_to(sums.size())) {
      const Val earlier = builder.load_here(vector, {to, i * vector_bytes()});
      sums[i].set(earlier + sums[i].get());
    }
  });
  store(sums, to);
}

}  // namespace rabbet::loop
