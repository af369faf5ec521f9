#pragma once

// Symbolic integers. One type serves for sizes, for indices into tensors, and for conditions on either, which
// are 0 or 1. Every expression is kept as a sorted sum of products, so that equal ones mostly look equal.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/digest.hpp"
#include "shape/interval.hpp"

namespace rabbet {

struct Atom;
using AtomRef = std::shared_ptr<const Atom>;

struct Monomial {
  std::int64_t coefficient = 1;
  std::vector<AtomRef> factors;  ///< Sorted, and never empty within an Expr.
};

class Expr {
 public:
  Expr(std::int64_t constant = 0) : constant_(constant) {}  // NOLINT(*-explicit-*): integers are expressions.
  explicit Expr(const Monomial& monomial);
  explicit Expr(AtomRef atom) : Expr(Monomial{.factors = {std::move(atom)}}) {}

  /// A size or small integer that is fixed for the length of a call.
  static Expr symbol(int id, Interval range);
  /// A variable that runs from 0 to `extent` - 1.
  static Expr index(int id, const Expr& extent);

  std::span<const Monomial> monomials() const;
  std::int64_t constant_term() const { return constant_; }
  std::optional<std::int64_t> constant() const {
    return monomials_ ? std::nullopt : std::optional(constant_);
  }
  /// The atom, if the expression is that and nothing more.
  const Atom* as_atom() const;

  Interval range() const;
  bool has_symbols() const;
  bool has_indices() const;
  bool depends_on(int index_id) const;

  /// Whether the two look the same. For the condition that they have the same value, see `eq`.
  bool operator==(const Expr& other) const;

  friend Expr operator+(const Expr& a, const Expr& b);
  friend Expr operator*(const Expr& a, const Expr& b);

 private:
  Expr(std::int64_t constant, std::vector<Monomial> unsorted);

  std::int64_t constant_;
  std::shared_ptr<const std::vector<Monomial>> monomials_;
};

/// What is neither a sum nor a product.
struct Atom {
  enum class Kind : std::uint8_t { Index, Symbol, Div, Mod, Min, Max, Select, NonNegative, Zero };

  /// The atom as given, without simplification.
  static Expr make(Kind kind, std::vector<Expr> arguments, Interval range, int id = 0);

  Kind kind;
  int id;                       ///< Of an index or a symbol.
  std::vector<Expr> arguments;  ///< An index has its extent.
  Interval range;
  Digest digest;
  int depth;                 ///< Greater than that of any atom in the arguments.
  bool has_symbols;          ///< In an index's extent too.
  std::vector<int> indices;  ///< The ids of the indices that its value depends on.
};

using Shape = std::vector<Expr>;

Expr operator-(const Expr& a);
Expr operator-(const Expr& a, const Expr& b);
inline Expr& operator+=(Expr& a, const Expr& b) { return a = a + b; }
inline Expr& operator*=(Expr& a, const Expr& b) { return a = a * b; }
Expr product(std::span<const Expr> factors);

// Division rounds down. A divisor must not be negative, and where it is 0 the result means nothing.
Expr floor_div(const Expr& a, const Expr& divisor);
Expr ceil_div(const Expr& a, const Expr& divisor);
Expr floor_mod(const Expr& a, const Expr& divisor);
/// The quotient, where the form of `a` shows that nothing remains.
std::optional<Expr> exact_quotient(const Expr& a, const Expr& divisor);

Expr min(const Expr& a, const Expr& b);
Expr max(const Expr& a, const Expr& b);
inline Expr clamp(const Expr& value, const Expr& low, const Expr& high) { return min(max(value, low), high); }
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);

Expr eq(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
Expr operator!(const Expr& condition);
inline Expr ne(const Expr& a, const Expr& b) { return !eq(a, b); }
inline Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }
inline Expr operator<(const Expr& a, const Expr& b) { return !(b <= a); }
inline Expr operator>(const Expr& a, const Expr& b) { return !(a <= b); }
inline Expr operator&&(const Expr& a, const Expr& b) { return min(a, b); }
inline Expr operator||(const Expr& a, const Expr& b) { return max(a, b); }
/// Whether its value is 0 or 1.
inline bool is_condition(const Expr& expr) { return Interval{0, 1}.contains(expr.range()); }

void hash_into(Hasher& hasher, const Expr& expr);

}  // namespace rabbet
