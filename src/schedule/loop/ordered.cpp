// Scans and scatters: in order, with vectors only across elements that cannot meet.

#include "schedule/loop/emitters.hpp"
#include "schedule/loop/terms.hpp"
#include "shape/analysis.hpp"

namespace rabbet::loop {
namespace {

constexpr int vector_lanes = 16;

using Body = std::function<void(const Scope&, const Lanes&)>;

/// Whether steps along the axis store side by side, whatever the data.
bool suits_vectors(const Stage& stage, const Axis& axis) {
  const std::vector<bool> moves = stage.dependents_of(axis.id);
  return axis.extent.range().high >= vector_lanes && stride_along(stage.store().expr, axis.id) == Expr(1) &&
         std::ranges::none_of(stage.store().bindings, [&](schedule::TermId id) { return moves[id]; });
}

void for_range(const Stage& stage, const Scope& scope, const Axis& axis, Range range, bool is_free,
               const Body& body) {
  if (is_free && suits_vectors(stage, axis))
    range = for_whole_steps(range, vector_lanes,
                            [&](Val i) { body(scope.with(axis.id, i), {axis.id, vector_lanes}); });
  scope.builder().loop(range.begin, range.end, [&](Val i) { body(scope.with(axis.id, i), {}); });
}

void for_all(const Stage& stage, const Scope& scope, std::span<const Axis> axes, bool last_is_free,
             const Body& body) {
  if (axes.empty()) return body(scope, {});
  const Range all{scope.integer(0), scope.integer(axes.front().extent)};
  if (axes.size() == 1) return for_range(stage, scope, axes.front(), all, last_is_free, body);
  scope.builder().loop(all.begin, all.end, [&](Val i) {
    for_all(stage, scope.with(axes.front().id, i), axes.subspan(1), last_is_free, body);
  });
}

}  // namespace

Kernel emit(const Stage& stage, const schedule::Ordered&) {
  Frame frame(stage, /*generic=*/false);
  const schedule::TermId stored = stage.store().operands.front();
  const bool scans = stage[stored].kind == schedule::Term::Kind::Scan;
  const auto emit_rows = [&](const Scope& row, const Lanes& rows) {
    const Variable total(identity(frame.builder(), stage[stored], rows.count));
    for_all(stage, row, stage.inner, !scans, [&](const Scope& point, const Lanes& inner) {
      Terms terms(frame, point, scans ? rows : inner);
      if (scans) {
        terms.set(stored, terms.accumulate(stored, total.get()));
        total.set(terms[stored]);
      }
      terms.store();
    });
  };
  if (stage.axes.empty()) {
    emit_rows(frame.scope(), {});
  } else {
    for_each_run(frame.scope(), stage.axes, frame.rows(), [&](const Scope& outer, Range run, Val) {
      for_range(stage, outer, stage.axes.back(), run, scans, emit_rows);
    });
  }
  return frame.finish();
}

}  // namespace rabbet::loop
