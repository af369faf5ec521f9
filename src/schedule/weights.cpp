#include "schedule/weights.hpp"

#include <utility>
#include "base/algorithm.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

using Kind = Term::Kind;

bool varies(const Expr& expr) {
  bool has_step = false;
  for_each_atom(expr, [&](const Atom& atom) {
    has_step |= atom.kind == Atom::Kind::Index && atom.id >= ir::step_index;
  });
  return has_step || expr.has_symbols();
}

bool is_constant(const Plan& plan, const Stage& stage) {
  const auto is_fixed = [](const Axis& axis) { return axis.extent.constant().has_value(); };
  return !stage.step && !stage.is<Packaged>() && std::ranges::all_of(stage.axes, is_fixed) &&
         std::ranges::all_of(stage.inner, is_fixed) && find_constant_terms(plan, stage).back();
}

Digest key_of(const Plan& plan, const Stage& stage) {
  Hasher hash;
  hash(extents_of(stage.axes), extents_of(stage.inner));
  for (const Term& term : stage.terms) {
    hash(term.kind, term.dtype, term.op, term.operands, term.expr, term.valid);
    ir::hash_into(hash, term.number);
    if (term.accesses_memory()) hash(plan.buffers[term.id].key);
  }
  return hash.digest();
}

}  // namespace

std::vector<bool> find_constant_terms(const Plan& plan, const Stage& stage) {
  std::vector<bool> constant;
  const auto all = [&](const std::vector<TermId>& ids) {
    return std::ranges::all_of(ids, [&](TermId id) { return constant[id]; });
  };
  for (const Term& term : stage.terms) {
    const bool reads_call =
        term.kind == Kind::Seed || (term.kind == Kind::Load && !plan.buffers[term.id].is_constant());
    constant.push_back(!reads_call && !varies(term.expr) && !varies(term.valid) && all(term.operands) &&
                       all(term.bindings));
  }
  return constant;
}

void mark_weights(Plan& plan) {
  std::vector<int> writers_left(plan.buffers.size());
  for (const Stage& stage : plan.stages) ++writers_left[stage.store().id];
  for (const Stage& stage : plan.stages) {
    Buffer& buffer = plan.buffers[stage.store().id];
    if (buffer.kind != Buffer::Kind::Temporary || !buffer.elements.constant() || !is_constant(plan, stage))
      continue;
    if (--writers_left[stage.store().id] == 0) buffer.kind = Buffer::Kind::Weight;
  }
}

void separate_setup(Plan& plan) {
  for (Stage& stage : std::exchange(plan.stages, {})) {
    Buffer& buffer = plan.buffers[stage.store().id];
    if (buffer.is_constant()) buffer.key = digest_of(key_of(plan, stage), buffer.elements);
    (buffer.is_constant() ? plan.setup : plan.stages).push_back(std::move(stage));
  }
}

}  // namespace rabbet::schedule
