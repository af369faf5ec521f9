#include "shape/substitute.hpp"

#include "base/algorithm.hpp"

namespace rabbet {

using Kind = Atom::Kind;

Substitution Substitution::of_indices(std::vector<Expr> position) {
  return Substitution([position = std::move(position)](const Atom& atom) -> std::optional<Expr> {
    if (atom.kind == Kind::Index && atom.id < std::ssize(position)) return position[atom.id];
    return std::nullopt;
  });
}

Substitution Substitution::of_index(int id, const Expr& value) {
  return Substitution([id, value](const Atom& atom) {
    return atom.kind == Kind::Index && atom.id == id ? std::optional(value) : std::nullopt;
  });
}

Substitution Substitution::of_symbols(std::vector<std::int64_t> values) {
  return Substitution([values = std::move(values)](const Atom& atom) {
    return atom.kind == Kind::Symbol ? std::optional<Expr>(values[atom.id]) : std::nullopt;
  });
}

Expr Substitution::operator()(const Expr& expr) {
  Expr sum = expr.constant_term();
  for (const Monomial& monomial : expr.monomials()) {
    Expr term = monomial.coefficient;
    for (const AtomRef& atom : monomial.factors) term *= replace(atom);
    sum += term;
  }
  return sum;
}

std::vector<Expr> Substitution::operator()(std::span<const Expr> exprs) {
  return map_to_vector(exprs, [&](const Expr& expr) { return (*this)(expr); });
}

Expr Substitution::replace(const AtomRef& atom) {
  if (const auto found = done_.find(atom->digest); found != done_.end()) return found->second;
  // While an atom is being replaced it stands for itself, so that a rule may substitute into its own result.
  Expr& result = done_[atom->digest] = Expr(atom);
  if (auto replacement = rule_(*atom)) return result = *std::move(replacement);
  const std::vector<Expr> arguments = (*this)(atom->arguments);
  if (arguments != atom->arguments) result = rebuild(*atom, arguments);
  return result;
}

Expr rebuild(const Atom& atom, std::span<const Expr> arguments) {
  switch (atom.kind) {
    case Kind::Index: return Expr::index(atom.id, arguments[0]);
    case Kind::Symbol: break;
    case Kind::Div: return floor_div(arguments[0], arguments[1]);
    case Kind::Mod: return floor_mod(arguments[0], arguments[1]);
    case Kind::Min: return min(arguments[0], arguments[1]);
    case Kind::Max: return max(arguments[0], arguments[1]);
    case Kind::Select: return select(arguments[0], arguments[1], arguments[2]);
    case Kind::NonNegative: return arguments[0] >= 0;
    case Kind::Zero: return eq(arguments[0], 0);
  }
  return Expr::symbol(atom.id, atom.range);
}

}  // namespace rabbet
