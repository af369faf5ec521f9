#include "schedule/loop/row_table.hpp"

#include "base/algorithm.hpp"
#include "shape/analysis.hpp"

namespace rabbet::loop {

RowTable::RowTable(Stage& stage, std::span<const Axis> axes, Builder& builder, std::int64_t capacity)
    : capacity_(capacity) {
  for (const Axis& axis : axes) facts_.emplace_back(axis.id, axis.index());
  const auto index_for = [&](const Expr& value) {
    constexpr std::int64_t any_offset = std::int64_t{1} << 48;
    const auto known = std::ranges::find(facts_, value, &Fact::second);
    return Expr::index((known == facts_.end() ? facts_.emplace_back(stage.next_id++, value) : *known).first,
                       any_offset);
  };
  const std::vector<bool> in_sum = stage.needed_for(*stage.reduction());
  for (const schedule::TermId id : count_to(in_sum.size())) {
    schedule::Term& term = stage.terms[id];
    if (in_sum[id] || !term.accesses_memory() || !is_affine(term.expr)) continue;
    Expr share;
    for (const Axis& axis : axes) share += *stride_along(term.expr, axis.id) * axis.index();
    if (share != 0) term.expr = term.expr - share + index_for(share);
  }
  start_ = builder.stack(8 * capacity * (1 + std::ssize(facts_)));
}

void RowTable::fill(Val row, const Scope& position, Val left_address) const {
  start_.builder().store({entry(row)}, left_address);
  for (const int i : count_to(facts_.size()))
    start_.builder().store(place_of(i, row), position.integer(facts_[i].second));
}

Scope RowTable::at(Scope scope, Val row) const {
  for (const int i : count_to(facts_.size()))
    scope = scope.with(facts_[i].first, start_.builder().load_here({}, place_of(i, row)));
  return scope;
}

}  // namespace rabbet::loop
