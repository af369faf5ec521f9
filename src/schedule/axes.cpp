#include "schedule/axes.hpp"

#include <utility>
#include "base/algorithm.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

/// A last axis shorter than this would leave its vectors mostly empty.
constexpr std::int64_t shortest_vector_axis = 8;

struct Split {
  std::vector<Axis>* list;
  std::size_t position;
  Expr outer;
  Expr inner;
};

std::optional<Split> split_for(Stage& stage, const Atom& atom) {
  if (atom.kind != Atom::Kind::Div && atom.kind != Atom::Kind::Mod) return std::nullopt;
  const Expr& divisor = atom.arguments[1];
  if (divisor.has_indices()) return std::nullopt;
  for (std::vector<Axis>* list : {&stage.axes, &stage.inner}) {
    const auto axis = std::ranges::find(*list, atom.arguments[0], &Axis::index);
    const auto outer = axis == list->end() ? std::nullopt : exact_quotient(axis->extent, divisor);
    if (!outer) continue;
    const bool holds_vectors = !stage.reduction() && axis + 1 == list->end();
    if (holds_vectors && divisor.constant().value_or(shortest_vector_axis) < shortest_vector_axis) continue;
    return Split{list, static_cast<std::size_t>(axis - list->begin()), *outer, divisor};
  }
  return std::nullopt;
}

std::optional<Split> find_split(Stage& stage) {
  std::optional<Split> split;
  stage.for_each_expr([&](const Expr& expr) {
    if (split || is_affine(expr)) return;
    for_each_atom(expr, [&](const Atom& atom) {
      if (!split) split = split_for(stage, atom);
    });
  });
  return split;
}

bool lines_up(const Expr& expr, const Axis& outer, const Axis& inner) {
  if (!expr.has_indices()) return true;
  const auto slow = stride_along(expr, outer.id);
  const auto fast = stride_along(expr, inner.id);
  return slow && fast && *slow == *fast * inner.extent;
}

/// Merges the neighbours that line up in the leader's offset, or without a leader in every expression.
void merge_within(Stage& stage, std::vector<Axis>& list, bool last_stays, std::optional<TermId> leader = {}) {
  for (auto i = std::ssize(list) - (last_stays ? 2 : 1); i >= 1; --i) {
    const Axis outer = list[i - 1];
    const Axis inner = list[i];
    bool can_merge = !leader || lines_up(stage[*leader].expr, outer, inner);
    if (!leader)
      stage.for_each_expr([&](const Expr& expr) { can_merge = can_merge && lines_up(expr, outer, inner); });
    if (!can_merge) continue;
    const Axis both = stage.new_axis(outer.extent * inner.extent);
    list[i - 1] = both;
    list.erase(list.begin() + i);
    stage.for_each_expr([&](Expr& expr) {
      if (!expr.has_indices()) return;
      const bool divides = leader && !lines_up(expr, outer, inner);
      expr = Substitution::of_index(outer.id, divides ? floor_div(both.index(), inner.extent) : 0)(expr);
      expr = Substitution::of_index(inner.id,
                                    divides ? floor_mod(both.index(), inner.extent) : both.index())(expr);
    });
  }
}

}  // namespace

std::vector<Axis> joined(std::vector<Axis> first, std::span<const Axis> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void split_divided_axes(Stage& stage) {
  while (const auto split = find_split(stage)) {
    const Axis outer = stage.new_axis(split->outer);
    const Axis inner = stage.new_axis(split->inner);
    const Axis whole = std::exchange((*split->list)[split->position], inner);
    if (outer.extent != 1)
      split->list->insert(split->list->begin() + static_cast<std::ptrdiff_t>(split->position), outer);
    stage.substitute(Substitution::of_index(whole.id, outer.index() * inner.extent + inner.index()));
  }
}

void merge_axes(Stage& stage, std::int64_t whole_row) {
  merge_within(stage, stage.axes, !stage.axes.empty() && exact_quotient(stage.axes.back().extent, whole_row));
  merge_within(stage, stage.inner, false);
}

void merge_inner_axes(Stage& stage, std::optional<TermId> leader) {
  merge_within(stage, stage.inner, false, leader);
}

std::vector<TermId> loads_across(const Stage& stage, const Axis& dense, const Axis& vectors) {
  std::vector<TermId> loads = count_to(stage.terms.size());
  std::erase_if(loads, [&](TermId id) {
    const Term& term = stage[id];
    if (term.kind != Term::Kind::Load || !term.bindings.empty()) return true;
    const auto stride = stride_along(term.expr, vectors.id);
    return stride_along(term.expr, dense.id) != Expr(1) || stride == Expr(0) || stride == Expr(1);
  });
  return loads;
}

std::optional<int> spacing_along(const Expr& offset, int axis_id) {
  const std::int64_t stride = stride_along(offset, axis_id).value_or(0).constant().value_or(0);
  return Interval{1, 4}.contains(stride) ? std::optional(static_cast<int>(stride)) : std::nullopt;
}

void sort_by_stride(std::vector<Axis>& axes, const Expr& offset) {
  std::ranges::stable_sort(axes, std::greater(), [&](const Axis& axis) {
    const double stride = magnitude(stride_along(offset, axis.id).value_or(0));
    return stride == 0 ? std::numeric_limits<double>::infinity() : stride;
  });
}

void renumber_axes(Stage& stage) {
  std::unordered_map<int, int> new_ids;
  const auto renumber = [&](int& id) { id = new_ids.emplace(id, new_ids.size()).first->second; };
  for (Axis& axis : stage.axes) renumber(axis.id);
  for (Axis& axis : stage.inner) renumber(axis.id);
  for (Term& term : stage.terms) {
    if (term.kind == Term::Kind::Bind) renumber(term.id);
  }
  stage.next_id = static_cast<int>(new_ids.size());
  stage.substitute(Substitution([&](const Atom& atom) -> std::optional<Expr> {
    if (atom.kind != Atom::Kind::Index || !new_ids.contains(atom.id)) return std::nullopt;
    return Expr::index(new_ids[atom.id], atom.arguments[0]);
  }));
}

}  // namespace rabbet::schedule
