#include "schedule/strategy.hpp"

#include <utility>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "rabbet/interrupt.hpp"
#include "schedule/axes.hpp"
#include "schedule/strategist.hpp"
#include "schedule/weights.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

using Kind = Term::Kind;

bool is_worth_a_weight(const Stage& stage, TermId id, int vector_axis) {
  const Term& term = stage[id];
  if (term.kind == Kind::Load) {
    const auto stride = stride_along(term.expr, vector_axis);
    return stride != Expr(0) && stride != Expr(1);
  }
  // A 16-bit float is rounded when stored, and must not be here.
  if ((term.kind != Kind::Apply && term.kind != Kind::MultiplyAdd) ||
      arithmetic_dtype(term.dtype) != term.dtype)
    return false;
  Stage part = stage;
  part.terms.resize(id + 1);
  part.prune();
  return !part.reduction() && contains(map_to_vector(part.terms, &Term::kind), Kind::Load);
}

}  // namespace

Expr main_offset(const Stage& stage, TermId id) {
  const Term& term = stage[id];
  if (term.kind == Kind::Load) return term.expr;
  Expr widest;
  for (const TermId operand : term.operands) {
    const Expr offset = main_offset(stage, operand);
    if (offset.monomials().size() > widest.monomials().size()) widest = offset;
    if (term.kind == Kind::Reduce) break;  // The right factor can be packed to suit the left.
  }
  return widest;
}

void Strategist::place(Stage stage) const {
  InterruptWatch::poll();
  if (stage.is<Packaged>()) return plan.stages.push_back(std::move(stage));
  if (const auto reduction = stage.reduction()) sort_by_stride(stage.inner, main_offset(stage, *reduction));
  merge_axes(stage, platform.vector_bytes / 2);
  if (stage.is<Ordered>()) {
    stage.row_rank = static_cast<int>(stage.axes.size());
  } else if (!tile_product(stage, *this)) {
    vectorize(stage, *this);
  }
  stage.prune();
  renumber_axes(stage);
  plan.stages.push_back(std::move(stage));
}

void Strategist::move_out(Stage& stage, TermId term, std::vector<Axis> outer,
                          const std::optional<Panels>& panels) const {
  const bool is_constant = find_constant_terms(plan, stage)[term];
  Stage filler = extract(plan, stage, term, std::move(outer), panels);
  if (is_constant) {
    plan.buffers[filler.store().id].kind = Buffer::Kind::Weight;
  } else {
    filler.step = stage.step;
  }
  place(std::move(filler));
}

void Strategist::move_out_constants(Stage& stage, const std::vector<Axis>& order, int vector_axis,
                                    std::optional<TermId> done) const {
  if (plan.buffers[stage.store().id].is_constant()) return;
  const std::vector<bool> constant = find_constant_terms(plan, stage);
  std::vector<bool> needed(stage.terms.size());
  for (auto id = static_cast<TermId>(stage.terms.size()) - 1; id >= 0; --id) {
    if ((!needed[id] && stage[id].kind != Kind::Store) || id == done) continue;
    if (constant[id] && is_worth_a_weight(stage, id, vector_axis)) {
      move_out(stage, id, axes_of(stage, id, order));
    }
    for (const TermId operand : stage[id].operands) needed[operand] = true;
  }
}

void choose_strategies(Plan& plan, const Platform& platform) {
  const Strategist strategist{plan, platform};
  for (Stage& stage : std::exchange(plan.stages, {})) strategist.place(std::move(stage));
}

}  // namespace rabbet::schedule
