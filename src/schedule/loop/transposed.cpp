#include "schedule/loop/transposed.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "schedule/axes.hpp"

namespace rabbet::loop {
namespace {

using Vectors = std::vector<Val>;

/// Shuffles within so many lanes are the cheapest, and those of whole such blocks come next.
constexpr int block = 4;

/// Interleaves the first or the second halves of the blocks.
Val zip(Val a, Val b, int half) {
  return shuffle(a, b, map_to_vector(count_to(a.lanes()), [&](int lane) {
                   return lane - lane % block + half * 2 + lane % block / 2 + lane % 2 * a.lanes();
                 }));
}

/// The even or the odd blocks of both.
Val unzip(Val a, Val b, int parity) {
  return shuffle(a, b, map_to_vector(count_to(a.lanes()), [&](int lane) {
                   return (lane / block * 2 + parity) * block + lane % block;
                 }));
}

Vectors transpose(Vectors rows) {
  const int blocks = static_cast<int>(rows.size()) / block;
  for (int size = 1; size < block; size *= 2) {
    rows = map_to_vector(count_to(rows.size()), [&](int row) {
      const int first = row - row % block + row % block / 2;
      return zip(rows[first], rows[first + 2], row % 2);
    });
  }
  for (int size = 1; size < blocks; size *= 2) {
    rows = map_to_vector(count_to(rows.size()), [&](int row) {
      const int first = row / block % (blocks / 2) * 2 * block + row % block;
      return unzip(rows[first], rows[first + block], row / block / (blocks / 2));
    });
  }
  return rows;
}

}  // namespace

void for_each_row_of_square(Frame& frame, const Scope& scope, const Axis& rows, Range range,
                            const Axis& columns, const Lanes& lanes,
                            const std::function<void(Terms&, Val row)>& body) {
  Builder& builder = frame.builder();
  const Stage& stage = frame.stage();
  const Lanes along_rows = lanes_below(rows, lanes.count, range.end - range.begin);
  const auto dtype_of = [&](schedule::TermId id) { return arithmetic_dtype(stage[id].dtype); };
  const auto bytes_of = [&](schedule::TermId id) { return lanes.count * size_of(dtype_of(id)); };

  const std::vector<schedule::TermId> loads = loads_across(stage, rows, columns);
  const Vectors squares = map_to_vector(loads, [&](schedule::TermId id) {
    const Vectors turned = transpose(map_to_vector(count_to(lanes.count), [&](int lane) {
      const Val column = scope[columns.id] + lane;
      const Scope first =
          scope.with(rows.id, range.begin)
              .with(columns.id, lanes.mask ? min(column, scope.integer(columns.extent - 1)) : column);
      return to_stored(Terms(frame, first, along_rows)[id], dtype_of(id));
    }));
    const Val square = builder.stack(lanes.count * bytes_of(id));
    for (const int row : count_to(lanes.count)) builder.store({square, row * bytes_of(id)}, turned[row]);
    return square;
  });

  builder.loop(builder.constant(0), range.end - range.begin, [&](Val row) {
    Terms terms(frame, scope.with(rows.id, range.begin + row), lanes);
    for (const int i : count_to(loads.size())) {
      const DType dtype = dtype_of(loads[i]);
      terms.set(loads[i], from_stored(builder.load_here({stored_dtype(dtype), lanes.count},
                                                        {squares[i] + row * bytes_of(loads[i])}),
                                      dtype));
    }
    body(terms, range.begin + row);
  });
}

}  // namespace rabbet::loop
