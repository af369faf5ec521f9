#include "schedule/loop/tile_routine.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"
#include "base/memory.hpp"
#include "schedule/loop/emit.hpp"

namespace rabbet::loop {
namespace {

using schedule::Stage;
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

void emit_tile(Builder& builder, const TileCall& call, const Tiled& tile, DType dtype, int rows) {
  const Type vector{dtype, tile.lanes};
  const std::int64_t vector_bytes = tile.lanes * size_of(dtype);
  const std::int64_t panel_bytes = tile.vectors * vector_bytes;
  const Val right_stride = tile.is_packed ? builder.constant(panel_bytes) : call.right_stride;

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
      const auto panel = map_to_vector(
          count_to(tile.vectors), [&](int v) { return builder.load(vector, {right, v * vector_bytes}); });
      for (const int row : count_to(rows)) {
        const Val left = builder.load({dtype}, {row_address[row] + offset});
        for (const int v : count_to(tile.vectors)) {
          const Variable& sum = sums[row * tile.vectors + v];
          sum.set(multiply_add(left, panel[v], sum.get()));
        }
      }
      left_offset.set(offset + call.left_stride);
      if (!tile.is_packed) return;
      for (std::int64_t line = 0; line < panel_bytes; line += cache_line)
        builder.prefetch({ahead.get(), line});
      ahead.set(ahead.get() + call.ahead_stride);
    });
  });

  const auto place = [&](int i) { return Address{call.sums, i * vector_bytes}; };
  builder.when(call.adds_to_sums > 0, [&] {
    for (const int i : count_to(sums.size())) {
      const Val earlier = builder.load_here(vector, place(i));
      sums[i].set(earlier + sums[i].get());
    }
  });
  for (const int i : count_to(sums.size())) builder.store(place(i), sums[i].get());
}

DType dtype_of(const Stage& stage) { return stage[*stage.reduction()].dtype; }

}  // namespace

std::string routine_name(const Stage& stage) {
  const auto& tile = std::get<Tiled>(stage.strategy);
  return fmt::format("tile_{}_{}x{}{}", name_of(dtype_of(stage)), tile.rows, tile.panel(),
                     tile.is_packed ? "_packed" : "");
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
      emit_tile(builder, call, tile, dtype_of(stage), rows);
      builder.leave(builder.constant(0));
    });
  }
  return builder.finish(routine_name(stage));
}

}  // namespace rabbet::loop
