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

DType dtype_of(const Stage& stage) { return stage[*stage.reduction()].dtype; }
DType right_dtype_of(const Stage& stage) { return stage[stage[*stage.reduction()].operands[1]].dtype; }

/// Whether one load gives two vectors, of the even columns and of the odd ones, at one instruction each.
bool loads_pairs(const Tiled& tile, DType right) {
  return right == DType::BF16 && tile.depth == 1 && tile.vectors % 2 == 0;
}

Val load_right(Val row, int vector, const Tiled& tile, DType dtype) {
  const std::int64_t vector_bytes = size_of(dtype) * tile.lanes * tile.depth;
  if (tile.depth > 1) return row.builder().load({DType::U32, tile.lanes}, {row, vector * vector_bytes});
  if (!loads_pairs(tile, dtype))
    return from_stored(row.builder().load({stored_dtype(dtype), tile.lanes}, {row, vector * vector_bytes}),
                       dtype);
  const Val pairs = row.builder().load({DType::U32, tile.lanes}, {row, (vector - vector % 2) * vector_bytes});
  return bitcast(vector % 2 == 0 ? pairs << 16 : pairs & 0xffff0000, DType::F32);
}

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

void emit_tile(Builder& builder, const TileCall& call, const Stage& stage, int rows) {
  const auto& tile = std::get<Tiled>(stage.strategy);
  const DType dtype = dtype_of(stage);
  const DType right_dtype = right_dtype_of(stage);
  const Type vector{dtype, tile.lanes};
  const std::int64_t vector_bytes = tile.lanes * size_of(dtype);
  const std::int64_t panel_bytes = tile.panel() * tile.depth * size_of(right_dtype);
  const bool is_packed = tile.right == Tiled::Right::Packed;
  const Val right_stride = is_packed ? builder.constant(panel_bytes) : call.right_stride;

  const auto row_address = map_to_vector(count_to(rows), [&](int row) {
    return builder.load_here({}, {call.row_addresses, std::int64_t{8} * row});
  });
  const auto sums = map_to_vector(count_to(std::size_t{1} * rows * tile.vectors), [&](int) {
    return Variable(splat(builder.constant(0, dtype), tile.lanes));
  });
  const Variable ahead(call.ahead);

  builder.loop(builder.constant(0), call.runs, [&](Val run) {
    const Variable left_offset(call.left_offset + run * call.left_run_stride);
    const Val first = call.right + run * call.right_run_stride;
    builder.loop(first, first + call.steps * right_stride, right_stride, [&](Val right) {
      const Val offset = left_offset.get();
      const auto panel = map_to_vector(count_to(tile.vectors),
                                       [&](int v) { return load_right(right, v, tile, right_dtype); });
      for (const int row : count_to(rows)) {
        const Val left = builder.load({tile.depth > 1 ? DType::U32 : dtype}, {row_address[row] + offset});
        for (const int v : count_to(tile.vectors)) {
          const Variable& sum = sums[row * tile.vectors + v];
          sum.set(tile.depth > 1 ? dot_add(left, panel[v], sum.get(), right_dtype)
                                 : multiply_add(left, panel[v], sum.get()));
        }
      }
      left_offset.set(offset + call.left_stride);
      if (!is_packed) return;
      for (std::int64_t line = 0; line < panel_bytes; line += cache_line)
        builder.prefetch({ahead.get(), line});
      ahead.set(ahead.get() + call.ahead_stride);
    });
  });

  for (std::size_t i = 0; loads_pairs(tile, right_dtype) && i < sums.size(); i += 2)
    interleave(sums[i], sums[i + 1]);
  const auto place = [&](int i) { return Address{call.sums, i * vector_bytes}; };
  builder.when(call.adds_to_sums > 0, [&] {
    for (const int i : count_to(sums.size())) {
      const Val earlier = builder.load_here(vector, place(i));
      sums[i].set(earlier + sums[i].get());
    }
  });
  for (const int i : count_to(sums.size())) builder.store(place(i), sums[i].get());
}

}  // namespace

std::string routine_name(const Stage& stage) {
  const auto& tile = std::get<Tiled>(stage.strategy);
  return fmt::format("tile_{}_{}x{}x{}{}", name_of(right_dtype_of(stage)), tile.rows, tile.panel(),
                     tile.depth, tile.right == Tiled::Right::Packed ? "_packed" : "");
}

void call_routine(const Stage& stage, const TileCall& call) {
  call.sums.builder().call(routine_name(stage),
                           map_to_vector(arguments, [&](auto member) { return call.*member; }));
}

Function emit_routine(const Stage& stage) {
  const auto& tile = std::get<Tiled>(stage.strategy);
  Builder builder(arguments.size());
  TileCall call;
  for (const int position : count_to(arguments.size()))
    call.*arguments.at(position) = builder.argument(position);
  for (int rows = tile.rows; rows >= 1; --rows) {
    builder.when(equal(call.row_count, rows), [&] {
      emit_tile(builder, call, stage, rows);
      builder.leave(builder.constant(0));
    });
  }
  return builder.finish(routine_name(stage));
}

}  // namespace rabbet::loop
