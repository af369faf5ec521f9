// The constructors of atoms, each with the rules that make it unnecessary or canonical.

#include <numeric>

#include "base/checked.hpp"
#include "shape/expr.hpp"
#include "shape/prove.hpp"

namespace rabbet {
namespace {

using Kind = Atom::Kind;

struct Division {
  Expr quotient;
  Expr remainder;
};

std::optional<Expr> divide_monomials(Monomial a, const Monomial& divisor) {
  if (a.coefficient % divisor.coefficient != 0) return std::nullopt;
  a.coefficient /= divisor.coefficient;
  for (const AtomRef& factor : divisor.factors) {
    const auto found = std::ranges::find(a.factors, factor->digest, &Atom::digest);
    if (found == a.factors.end()) return std::nullopt;
    a.factors.erase(found);
  }
  return Expr(a);
}

/// Takes out of `a` the multiples of `divisor` that its form shows.
Division take_multiples(const Expr& a, const Expr& divisor) {
  if (const auto constant = divisor.constant()) {
    Division division{floor_div(a.constant_term(), *constant), floor_mod(a.constant_term(), *constant)};
    for (const Monomial& monomial : a.monomials()) {
      const auto quotient = divide_monomials(monomial, {.coefficient = *constant});
      (quotient ? division.quotient : division.remainder) += quotient.value_or(Expr(monomial));
    }
    return division;
  }
  const Monomial& leading = *std::ranges::max_element(
      divisor.monomials(), {}, [](const Monomial& monomial) { return monomial.factors.size(); });
  Division division{0, a};
  // Highest degree first, as in long division: taking one multiple may change the lower terms.
  for (bool progress = true; progress;) {
    progress = false;
    for (const Monomial& monomial : division.remainder.monomials()) {
      const auto quotient = divide_monomials(monomial, leading);
      if (!quotient) continue;
      Expr remainder = division.remainder - *quotient * divisor;
      if (remainder.monomials().size() >= division.remainder.monomials().size()) continue;
      division = {division.quotient + *quotient, std::move(remainder)};
      progress = true;
      break;
    }
  }
  return division;
}

bool lies_below(const Expr& a, const Expr& limit) {
  return always_at_most(0, a) && always_at_most(a, limit - 1);
}

struct CommonFactor {
  std::int64_t factor;
  Division parts;
};

/// Writes `a` as factor * quotient + remainder, where the factor divides `divisor` and exceeds the remainder.
std::optional<CommonFactor> common_factor(const Expr& a, const Expr& divisor) {
  const auto constant = divisor.constant();
  if (!constant) return std::nullopt;
  for (const Monomial& monomial : a.monomials()) {
    const std::int64_t factor = std::gcd(monomial.coefficient, *constant);
    if (factor == 1) continue;
    Division parts = take_multiples(a, factor);
    if (lies_below(parts.remainder, factor)) return CommonFactor{factor, std::move(parts)};
  }
  return std::nullopt;
}

/// The atom in `atom + constant`, if it is of this kind and its divisor is a constant.
const Atom* division_by_constant(const Expr& expr, Kind kind) {
  const Atom* atom = (expr - expr.constant_term()).as_atom();
  return atom != nullptr && atom->kind == kind && atom->arguments[1].constant() ? atom : nullptr;
}

std::int64_t gcd_of_coefficients(const Expr& expr) {
  std::int64_t common = 0;
  for (const Monomial& monomial : expr.monomials()) common = std::gcd(common, monomial.coefficient);
  return common;
}

Expr commutative(Kind kind, const Expr& a, const Expr& b, Interval range) {
  return Atom::make(kind, digest_of(a) < digest_of(b) ? std::vector{a, b} : std::vector{b, a}, range);
}

}  // namespace

Expr floor_div(const Expr& a, const Expr& divisor) {
  if (divisor == 0) return 0;
  const auto [quotient, rest] = take_multiples(a, divisor);
  if (rest == 0 || lies_below(rest, divisor)) return quotient;
  if (const auto common = common_factor(rest, divisor)) {
    return quotient + floor_div(common->parts.quotient, divisor.constant_term() / common->factor);
  }
  if (const Atom* inner = division_by_constant(rest, Kind::Div); inner != nullptr && divisor.constant()) {
    const Expr& first = inner->arguments[1];
    return quotient + floor_div(inner->arguments[0] + rest.constant_term() * first, first * divisor);
  }
  return quotient + Atom::make(Kind::Div, {rest, divisor}, floor_div(rest.range(), divisor.range()));
}

Expr ceil_div(const Expr& a, const Expr& divisor) { return floor_div(a + divisor - 1, divisor); }

Expr floor_mod(const Expr& a, const Expr& divisor) {
  if (divisor == 0) return 0;
  Expr rest = take_multiples(a, divisor).remainder;
  if (rest == 0 || lies_below(rest, divisor)) return rest;
  if (const auto common = common_factor(rest, divisor)) {
    const Expr steps = floor_mod(common->parts.quotient, divisor.constant_term() / common->factor);
    return common->factor * steps + common->parts.remainder;
  }
  const Atom* inner = division_by_constant(rest, Kind::Mod);
  if (inner != nullptr && exact_quotient(inner->arguments[1], divisor)) {
    return floor_mod(inner->arguments[0] + rest.constant_term(), divisor);
  }
  return Atom::make(Kind::Mod, {rest, divisor}, {0, std::max<std::int64_t>(divisor.range().high - 1, 0)});
}

std::optional<Expr> exact_quotient(const Expr& a, const Expr& divisor) {
  if (divisor == 0) return std::nullopt;
  const auto [quotient, remainder] = take_multiples(a, divisor);
  return remainder == 0 ? std::optional(quotient) : std::nullopt;
}

Expr min(const Expr& a, const Expr& b) {
  if (always_at_most(a, b)) return a;
  if (always_at_most(b, a)) return b;
  const Interval x = a.range();
  const Interval y = b.range();
  return commutative(Kind::Min, a, b, {std::min(x.low, y.low), std::min(x.high, y.high)});
}

Expr max(const Expr& a, const Expr& b) {
  if (always_at_most(a, b)) return b;
  if (always_at_most(b, a)) return a;
  const Interval x = a.range();
  const Interval y = b.range();
  return commutative(Kind::Max, a, b, {std::max(x.low, y.low), std::max(x.high, y.high)});
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  if (const auto known = condition.constant()) return *known != 0 ? if_true : if_false;
  if (if_true == if_false) return if_false;
  const Interval x = if_true.range();
  const Interval y = if_false.range();
  return Atom::make(Kind::Select, {condition, if_true, if_false},
                    {std::min(x.low, y.low), std::max(x.high, y.high)});
}

Expr operator<=(const Expr& a, const Expr& b) {
  if (always_at_most(a, b)) return 1;
  if (a.range().low > b.range().high || always_at_most(b + 1, a)) return 0;
  const Expr difference = b - a;
  return Atom::make(Kind::NonNegative, {take_multiples(difference, gcd_of_coefficients(difference)).quotient},
                    {0, 1});
}

Expr eq(const Expr& a, const Expr& b) {
  if (a == b) return 1;
  if (a.range().high < b.range().low || b.range().high < a.range().low) return 0;
  Expr difference = a - b;
  if (difference.constant()) return 0;
  if (difference.monomials().front().coefficient < 0) difference = -difference;
  const auto reduced = exact_quotient(difference, gcd_of_coefficients(difference));
  if (!reduced || always_at_most(1, *reduced) || always_at_most(*reduced, -1)) return 0;
  if (is_condition(*reduced + 1)) return *reduced + 1;
  return Atom::make(Kind::Zero, {*reduced}, {0, 1});
}

Expr operator!(const Expr& condition) {
  if (const Atom* atom = condition.as_atom()) {
    if (atom->kind == Kind::NonNegative)
      return Atom::make(Kind::NonNegative, {-atom->arguments[0] - 1}, {0, 1});
    if (atom->kind == Kind::Zero && is_condition(atom->arguments[0])) return atom->arguments[0];
  }
  return eq(condition, 0);
}

}  // namespace rabbet
