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

bool can_merge(Stage& stage, const Axis& outer, const Axis& inner) {
  bool can = true;
  stage.for_each_expr([&](const Expr& expr) {
    if (!can || !expr.has_indices()) return;
    const auto slow = stride_along(expr, outer.id);
    const auto fast = stride_along(expr, inner.id);
    can = slow && fast && *slow == *fast * inner.extent;
  });
  return can;
}

void merge_within(Stage& stage, std::vector<Axis>& list, bool last_stays) {
  for (auto i = std::ssize(list) - (last_stays ? 2 : 1); i >= 1; --i) {
    const Axis outer = list[i - 1];
    const Axis inner = list[i];
    if (!can_merge(stage, outer, inner)) continue;
    const Axis both = stage.new_axis(outer.extent * inner.extent);
    list[i - 1] = both;
    list.erase(list.begin() + i);
    stage.substitute(Substitution::of_index(outer.id, 0));
    stage.substitute(Substitution::of_index(inner.id, both.index()));
  }
}

}  // namespace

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

void sort_inner_axes(Stage& stage, const Expr& offset) {
  std::ranges::stable_sort(stage.inner, std::greater(), [&](const Axis& axis) {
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
