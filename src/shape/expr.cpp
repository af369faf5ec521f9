// The polynomial form. The atoms' own rules are in simplify.cpp.

#include "shape/expr.hpp"

#include "base/algorithm.hpp"
#include "base/checked.hpp"

namespace rabbet {
namespace {

bool atom_before(const AtomRef& a, const AtomRef& b) {
  return std::tie(a->kind, a->id, a->digest) < std::tie(b->kind, b->id, b->digest);
}

bool same_factors(const Monomial& a, const Monomial& b) {
  return std::ranges::equal(a.factors, b.factors, {}, &Atom::digest, &Atom::digest);
}

template <class Predicate>
bool any_atom(const Expr& expr, const Predicate& holds) {
  for (const Monomial& monomial : expr.monomials()) {
    for (const AtomRef& atom : monomial.factors) {
      if (holds(*atom)) return true;
    }
  }
  return false;
}

}  // namespace

Expr::Expr(std::int64_t constant, std::vector<Monomial> unsorted) : constant_(constant) {
  std::ranges::sort(unsorted, [](const Monomial& a, const Monomial& b) {
    return std::ranges::lexicographical_compare(a.factors, b.factors, atom_before);
  });
  std::vector<Monomial> sum;
  for (Monomial& monomial : unsorted) {
    if (monomial.factors.empty()) {
      constant_ = checked_add(constant_, monomial.coefficient);
    } else if (!sum.empty() && same_factors(sum.back(), monomial)) {
      sum.back().coefficient = checked_add(sum.back().coefficient, monomial.coefficient);
    } else {
      sum.push_back(std::move(monomial));
    }
  }
  std::erase_if(sum, [](const Monomial& monomial) { return monomial.coefficient == 0; });
  if (!sum.empty()) monomials_ = std::make_shared<const std::vector<Monomial>>(std::move(sum));
}

Expr::Expr(const Monomial& monomial) : Expr(0, {monomial}) {}

Expr Atom::make(Kind kind, std::vector<Expr> arguments, Interval range, int id) {
  if (range.low == range.high) return range.low;
  Atom atom{.kind = kind, .id = id, .range = range, .has_symbols = kind == Kind::Symbol};
  atom.digest = digest_of(kind, id, arguments, range.low, range.high);
  if (kind == Kind::Index) atom.indices.push_back(id);
  for (const Expr& argument : arguments) {
    for (const Monomial& monomial : argument.monomials()) {
      for (const AtomRef& inner : monomial.factors) {
        atom.depth = std::max(atom.depth, inner->depth + 1);
        atom.has_symbols |= inner->has_symbols;
        for (const int index : inner->indices) intern(atom.indices, index);
      }
    }
  }
  atom.arguments = std::move(arguments);
  return Expr(std::make_shared<const Atom>(std::move(atom)));
}

Expr Expr::symbol(int id, Interval range) { return Atom::make(Atom::Kind::Symbol, {}, range, id); }

Expr Expr::index(int id, const Expr& extent) {
  // Only a constant extent makes the index constant: a size that happens to be 1 removes no code.
  const std::int64_t last = std::max<std::int64_t>(extent.range().high - 1, extent.constant() ? 0 : 1);
  return Atom::make(Atom::Kind::Index, {extent}, {0, last}, id);
}

std::span<const Monomial> Expr::monomials() const {
  return monomials_ ? std::span<const Monomial>(*monomials_) : std::span<const Monomial>();
}

const Atom* Expr::as_atom() const {
  if (constant_ != 0 || monomials().size() != 1) return nullptr;
  const Monomial& only = monomials().front();
  return only.coefficient == 1 && only.factors.size() == 1 ? only.factors.front().get() : nullptr;
}

Interval Expr::range() const {
  Interval sum{constant_, constant_};
  for (const Monomial& monomial : monomials()) {
    Interval term{monomial.coefficient, monomial.coefficient};
    for (const AtomRef& atom : monomial.factors) term = term * atom->range;
    sum = sum + term;
  }
  return sum;
}

bool Expr::has_symbols() const {
  return any_atom(*this, [](const Atom& atom) { return atom.has_symbols; });
}

bool Expr::has_indices() const {
  return any_atom(*this, [](const Atom& atom) { return !atom.indices.empty(); });
}

bool Expr::depends_on(int index_id) const {
  return any_atom(*this, [&](const Atom& atom) { return contains(atom.indices, index_id); });
}

bool Expr::operator==(const Expr& other) const {
  const auto same = [](const Monomial& a, const Monomial& b) {
    return a.coefficient == b.coefficient && same_factors(a, b);
  };
  return constant_ == other.constant_ &&
         (monomials_ == other.monomials_ || std::ranges::equal(monomials(), other.monomials(), same));
}

Expr operator+(const Expr& a, const Expr& b) {
  const std::int64_t constant = checked_add(a.constant_, b.constant_);
  if (!a.monomials_ || !b.monomials_) {
    Expr sum = a.monomials_ ? a : b;
    sum.constant_ = constant;
    return sum;
  }
  std::vector<Monomial> monomials = *a.monomials_;
  append(monomials, b.monomials());
  return {constant, std::move(monomials)};
}

Expr operator*(const Expr& a, const Expr& b) {
  if (a == 1) return b;
  if (b == 1) return a;
  std::vector<Monomial> products;
  const auto scale = [&](const Expr& expr, std::int64_t by) {
    if (by == 0) return;
    for (const Monomial& monomial : expr.monomials()) {
      products.push_back({checked_mul(monomial.coefficient, by), monomial.factors});
    }
  };
  scale(a, b.constant_);
  scale(b, a.constant_);
  for (const Monomial& left : a.monomials()) {
    for (const Monomial& right : b.monomials()) {
      Monomial& both = products.emplace_back(Monomial{checked_mul(left.coefficient, right.coefficient), {}});
      std::ranges::merge(left.factors, right.factors, std::back_inserter(both.factors), atom_before);
    }
  }
  return {checked_mul(a.constant_, b.constant_), std::move(products)};
}

Expr operator-(const Expr& a) { return a * -1; }
Expr operator-(const Expr& a, const Expr& b) { return a + -b; }

Expr product(std::span<const Expr> factors) {
  Expr result = 1;
  for (const Expr& factor : factors) result *= factor;
  return result;
}

void hash_into(Hasher& hasher, const Expr& expr) {
  hasher(expr.constant_term(), expr.monomials().size());
  for (const Monomial& monomial : expr.monomials()) {
    hasher(monomial.coefficient, monomial.factors.size());
    for (const AtomRef& atom : monomial.factors) hasher(atom->digest);
  }
}

}  // namespace rabbet
