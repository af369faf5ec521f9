#include "schedule/loop/scope.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "shape/substitute.hpp"

namespace rabbet::loop {

using Kind = Atom::Kind;

Scope Scope::with(int index_id, Val value) const {
  Scope inner(*builder_, *provider_);
  inner.values_ = values_;
  inner.shifts_ = shifts_;
  inner.values_[index_id] = value;
  return inner;
}

Scope Scope::shifted(int index_id, const Expr& replacement) const {
  Scope copy = *this;
  copy.shifts_.emplace_back(index_id, replacement);
  return copy;
}

Expr Scope::shift(Expr expr) const {
  for (const auto& [id, replacement] : shifts_) {
    if (expr.depends_on(id)) expr = Substitution::of_index(id, replacement)(expr);
  }
  return expr;
}

Val Scope::integer(const Expr& expr) const { return sum(shift(expr)); }
Val Scope::condition(const Expr& expr) const { return test(shift(expr)); }

Address Scope::address(Val base, const Expr& offset, std::int64_t element_size) const {
  const Expr shifted = shift(offset);
  const Val fixed = (*provider_)(shifted.constant_term());
  const std::int64_t displacement = fixed ? 0 : shifted.constant_term();
  for (const Val part : summands(shifted - displacement)) base = base + part * element_size;
  return {base, displacement * element_size};
}

/// One for each product of indices, those of outer loops first, so that partial sums are hoisted.
std::vector<Val> Scope::summands(const Expr& expr) const {
  std::vector<Expr> products{1};
  std::vector<Expr> coefficients{expr.constant_term()};
  for (const Monomial& monomial : expr.monomials()) {
    Monomial indices;
    Monomial coefficient{monomial.coefficient};
    for (const AtomRef& atom : monomial.factors)
      (atom->indices.empty() ? coefficient : indices).factors.push_back(atom);
    const int position = intern(products, Expr(indices));
    coefficients.resize(products.size());
    coefficients[position] += Expr(coefficient);
  }
  std::vector<Val> parts;
  for (const int position : count_to(products.size())) {
    if (coefficients[position] == 0) continue;
    Val part = sum(coefficients[position]);
    for (const Monomial& indices : products[position].monomials()) {
      for (const AtomRef& atom : indices.factors) part = lower(*atom) * part;
    }
    parts.push_back(part);
  }
  std::ranges::stable_sort(parts, {},
                           [&](Val part) { return std::pair(part.lanes(), builder_->depth_of(part)); });
  return parts;
}

Val Scope::sum(const Expr& expr) const {
  if (expr.has_indices()) {
    const std::vector<Val> parts = summands(expr);
    return std::accumulate(parts.begin() + 1, parts.end(), parts.front());
  }
  if (const Val provided = (*provider_)(expr)) return provided;
  Val total = builder_->constant(expr.constant_term());
  for (const Monomial& monomial : expr.monomials()) {
    Val term = builder_->constant(monomial.coefficient);
    for (const AtomRef& atom : monomial.factors) term = lower(*atom) * term;
    total = term + total;
  }
  return total;
}

Val Scope::test(const Expr& expr) const {
  if (const Atom* atom = expr.as_atom()) {
    const std::vector<Expr>& arguments = atom->arguments;
    if (atom->kind == Kind::NonNegative) return sum(arguments[0]) >= 0;
    if (atom->kind == Kind::Zero) return equal(sum(arguments[0]), 0);
    if ((atom->kind == Kind::Min || atom->kind == Kind::Max) &&
        std::ranges::all_of(arguments, is_condition)) {
      return apply(atom->kind == Kind::Min ? Op::And : Op::Or, {test(arguments[0]), test(arguments[1])});
    }
  }
  return cast(sum(expr), DType::Bool);
}

Val Scope::lower(const Atom& atom) const {
  if (atom.kind == Kind::Index) return values_.at(atom.id);
  Val& value = atoms_[atom.digest];
  if (value) return value;
  const std::vector<Expr>& arguments = atom.arguments;
  switch (atom.kind) {
    case Kind::Div:
    case Kind::Mod: return value = divide(atom);
    case Kind::Min: return value = min(sum(arguments[0]), sum(arguments[1]));
    case Kind::Max: return value = max(sum(arguments[0]), sum(arguments[1]));
    case Kind::Select: return value = select(test(arguments[0]), sum(arguments[1]), sum(arguments[2]));
    case Kind::NonNegative: return value = cast(sum(arguments[0]) >= 0, DType::I64);
    case Kind::Zero: return value = cast(equal(sum(arguments[0]), 0), DType::I64);
    default: return value = (*provider_)(Expr::symbol(atom.id, atom.range));
  }
}

Val Scope::divide(const Atom& atom) const {
  const Val a = sum(atom.arguments[0]);
  const Expr& by = atom.arguments[1];
  const Val divisor = by.constant() ? builder_->constant(by.constant_term()) : max(sum(by), 1);
  const Val whole = atom.arguments[0].range().low >= 0 ? quotient(a, divisor)
                                                       : a / divisor - cast(a % divisor < 0, DType::I64);
  const Val result = atom.kind == Kind::Div ? whole : a - whole * divisor;
  return by.range().low > 0 ? result : select(sum(by) > 0, result, 0);
}

}  // namespace rabbet::loop
