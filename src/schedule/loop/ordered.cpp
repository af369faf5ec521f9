// Scans and scatters: one element at a time, in order.

#include "schedule/loop/emitters.hpp"
#include "schedule/loop/terms.hpp"

namespace rabbet::loop {
namespace {

void for_all(const Scope& scope, std::span<const Axis> axes, const std::function<void(const Scope&)>& body) {
  if (axes.empty()) return body(scope);
  scope.builder().loop(scope.integer(0), scope.integer(axes.front().extent),
                       [&](Val i) { for_all(scope.with(axes.front().id, i), axes.subspan(1), body); });
}

}  // namespace

Kernel emit(const Stage& stage, const schedule::Ordered&) {
  Frame frame(stage, /*generic=*/false);
  const schedule::TermId stored = stage.store().operands.front();
  const bool scans = stage[stored].kind == schedule::Term::Kind::Scan;
  for_each_point(frame.scope(), stage.axes, frame.rows(), [&](const Scope& row, Val) {
    const Variable total(identity(frame.builder(), stage[stored]));
    for_all(row, stage.inner, [&](const Scope& point) {
      Terms terms(frame, point);
      if (scans) {
        terms.set(stored, terms.accumulate(stored, total.get()));
        total.set(terms[stored]);
      }
      terms.store();
    });
  });
  return frame.finish();
}

}  // namespace rabbet::loop
