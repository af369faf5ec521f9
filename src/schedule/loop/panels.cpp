#include "schedule/loop/panels.hpp"

#include "schedule/axes.hpp"
#include "schedule/loop/transposed.hpp"
#include "shape/analysis.hpp"

namespace rabbet::loop {

Panel::Panel(Stage& stage) : all_columns(stage.axes.back().extent) {
  const std::int64_t width = std::get<schedule::Tiled>(stage.strategy).panel();
  number = stage.new_axis(ceil_div(all_columns, width));
  lane = stage.new_axis(width);
  stage.substitute(Substitution::of_index(stage.axes.back().id, number.index() * width + lane.index()));
}

Axis Panel::columns() const {
  if (exact_quotient(all_columns, lane.extent)) return lane;
  return {lane.id, min(all_columns - number.index() * lane.extent, lane.extent)};
}

Val pack_part(Frame& frame, const Scope& scope, const Panel& panel, const Parts& parts) {
  Builder& builder = frame.builder();
  const Stage& stage = frame.stage();
  const auto& tile = std::get<schedule::Tiled>(stage.strategy);
  const schedule::Term& sum = stage[*stage.reduction()];
  const std::int64_t size = size_of(sum.dtype);
  const Val packed = builder.stack(short_part * tile.panel() * size);
  const Axis columns = panel.columns();
  const auto lanes_from = [&](Val first) {
    if (columns.extent == panel.lane.extent) return Lanes{columns.id, tile.lanes};
    return lanes_below(columns, tile.lanes, scope.integer(columns.extent) - first);
  };
  const Range steps{scope.integer(parts.first_step), scope.integer(parts.first_step + parts.steps)};
  builder.loop(builder.constant(0), scope.integer(parts.runs), [&](Val run) {
    const Scope in_run = scope.with(parts.run.id, scope.integer(parts.first_run) + run);
    const auto put = [&](Terms& terms, Val step, Val column) {
      const Val row = run * (steps.end - steps.begin) - steps.begin + step;
      builder.store({packed + column * size + row * (tile.panel() * size)},
                    splat(terms[sum.operands[1]], tile.lanes));
    };
    if (loads_across(stage, parts.step, columns).empty()) {
      return builder.loop(steps.begin, steps.end, [&](Val step) {
        for (std::int64_t first = 0; first < tile.panel(); first += tile.lanes) {
          const Val column = builder.constant(first);
          Terms terms(frame, in_run.with(parts.step.id, step).with(columns.id, column), lanes_from(column));
          put(terms, step, column);
        }
      });
    }
    const Val side = builder.constant(tile.lanes);
    builder.loop(builder.constant(0), builder.constant(tile.panel()), side, [&](Val column) {
      builder.loop(steps.begin, steps.end, side, [&](Val first) {
        for_each_row_of_square(frame, in_run.with(columns.id, column), parts.step,
                               {first, min(first + side, steps.end)}, columns, lanes_from(column),
                               [&](Terms& terms, Val step) { put(terms, step, column); });
      });
    });
  });
  return packed;
}

}  // namespace rabbet::loop
