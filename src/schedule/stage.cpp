#include "schedule/stage.hpp"

#include <cmath>
#include <utility>

#include "base/algorithm.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {

namespace {

using Kind = Term::Kind;

void mark_operands(const std::vector<Term>& terms, std::vector<bool>& needed) {
  for (auto id = std::ssize(terms) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    for (const TermId operand : terms[id].operands) needed[operand] = true;
    for (const TermId binding : terms[id].bindings) needed[binding] = true;
  }
}

}  // namespace

std::optional<TermId> Stage::reduction() const {
  const auto found = std::ranges::find(terms, Kind::Reduce, &Term::kind);
  return found == terms.end() ? std::nullopt : std::optional(static_cast<TermId>(found - terms.begin()));
}

TermId Stage::add(Term term) {
  term.bindings.clear();
  for (TermId id = 0; id < std::ssize(terms); ++id) {
    if (terms[id].kind != Kind::Bind) continue;
    if (term.expr.depends_on(terms[id].id) || term.valid.depends_on(terms[id].id))
      term.bindings.push_back(id);
  }
  terms.push_back(std::move(term));
  return static_cast<TermId>(terms.size()) - 1;
}

std::vector<bool> Stage::dependents_of(int index_id) const {
  std::vector<bool> depends;
  const auto any = [&](const std::vector<TermId>& ids) {
    return std::ranges::any_of(ids, [&](TermId id) { return depends[id]; });
  };
  for (const Term& term : terms) {
    depends.push_back(term.expr.depends_on(index_id) || term.valid.depends_on(index_id) ||
                      any(term.operands) || any(term.bindings));
  }
  return depends;
}

std::vector<bool> Stage::needed_for(TermId id) const {
  std::vector<bool> needed(terms.size());
  needed[id] = true;
  mark_operands(terms, needed);
  return needed;
}

void Stage::for_each_expr(const std::function<void(Expr&)>& visit) {
  for (Axis& axis : axes) visit(axis.extent);
  for (Axis& axis : inner) visit(axis.extent);
  if (step) visit(step->extent);
  if (auto* packaged = std::get_if<Packaged>(&strategy)) ir::for_each_expr(packaged->call, visit);
  for (Term& term : terms) {
    visit(term.expr);
    visit(term.valid);
    visit(term.ahead);
  }
}

void Stage::substitute(Substitution substitution) {
  for_each_expr([&](Expr& expr) { expr = substitution(expr); });
}

void Stage::prune() {
  std::vector<bool> needed = map_to_vector(terms, [](const Term& term) { return term.kind == Kind::Store; });
  needed.back() = true;
  mark_operands(terms, needed);
  std::vector<Term> old = std::exchange(terms, {});
  std::vector<TermId> new_ids(old.size());
  for (const TermId id : count_to(old.size())) {
    if (!needed[id]) continue;
    for (TermId& operand : old[id].operands) operand = new_ids[operand];
    new_ids[id] = add(std::move(old[id]));
  }
}

Expr Stage::rows() const { return product(extents_of(row_axes())); }

Expr Stage::columns() const {
  Shape extents = extents_of(std::span(axes).subspan(row_rank));
  if (extents.empty()) return 1;
  const std::int64_t width =
      std::visit(Overloaded{
                     [](const Vectorized& how) { return std::int64_t{how.lanes} * how.vector_unroll; },
                     [](const Tiled& how) { return how.panel(); },
                     [](const auto&) { return std::int64_t{1}; },
                 },
                 strategy);
  extents.back() = ceil_div(extents.back(), width);
  return product(extents);
}

BufferId Plan::add(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(buffers.size()) - 1;
}

Shape extents_of(std::span<const Axis> axes) { return map_to_vector(axes, &Axis::extent); }

Expr flat_index(std::span<const Axis> axes) {
  return offset_of(map_to_vector(axes, &Axis::index), dense_strides(extents_of(axes)));
}

double magnitude(const Expr& expr) {
  auto sum = static_cast<double>(expr.constant_term());
  for (const Monomial& monomial : expr.monomials()) {
    sum += static_cast<double>(monomial.coefficient) * std::pow(256.0, monomial.factors.size());
  }
  return std::abs(sum);
}

double typical(const Expr& size) {
  std::unordered_map<Digest, double> values;
  const auto value_of = [&](const Expr& expr) {
    auto sum = static_cast<double>(expr.constant_term());
    for (const Monomial& monomial : expr.monomials()) {
      auto term = static_cast<double>(monomial.coefficient);
      for (const AtomRef& atom : monomial.factors) term *= values[atom->digest];
      sum += term;
    }
    return std::fmin(std::abs(sum), 0x1p62);
  };
  for_each_atom(size, [&](const Atom& atom) {
    constexpr double unknown = 1024;
    values[atom.digest] =
        atom.kind != Atom::Kind::Div
            ? unknown
            : std::floor(value_of(atom.arguments[0]) / std::max(value_of(atom.arguments[1]), 1.0));
  });
  return value_of(size);
}

}  // namespace rabbet::schedule
