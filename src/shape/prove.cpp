#include "shape/prove.hpp"

#include "base/error.hpp"
#include "shape/analysis.hpp"

namespace rabbet {
namespace {

using Kind = Atom::Kind;

/// Removes atoms one by one, outermost first, each time for the bound that makes the expression smallest.
class Prover {
 public:
  bool non_negative(const Expr& expr) {
    const Interval range = expr.range();
    if (range.low >= 0) return true;
    if (range.high < 0 || --steps_left_ < 0) return false;
    const Atom* atom = outermost_atom(expr);
    if (atom == nullptr) return false;
    const auto line = linear_in(expr, *atom);
    if (!line) return false;
    if (non_negative(line->slope)) return holds_at_bound(*line, *atom, /*lower=*/true);
    return non_negative(-line->slope) && holds_at_bound(*line, *atom, /*lower=*/false);
  }

 private:
  static const Atom* outermost_atom(const Expr& expr) {
    const Atom* outermost = nullptr;
    for (const Monomial& monomial : expr.monomials()) {
      for (const AtomRef& atom : monomial.factors) {
        if (atom->kind == Kind::Symbol) continue;
        if (outermost == nullptr || atom->depth > outermost->depth) outermost = atom.get();
      }
    }
    return outermost;
  }

  bool holds_at_bound(const Line& line, const Atom& atom, bool lower) {
    const auto holds_at = [&](const Expr& bound) { return non_negative(line.slope * bound + line.rest); };
    const std::vector<Expr>& arguments = atom.arguments;
    switch (atom.kind) {
      case Kind::Index:
      case Kind::Mod: return holds_at(lower ? 0 : arguments.back() - 1);
      case Kind::Min:
      case Kind::Max:
        return lower == (atom.kind == Kind::Min) ? holds_at(arguments[0]) && holds_at(arguments[1])
                                                 : holds_at(arguments[0]) || holds_at(arguments[1]);
      case Kind::Select: return holds_at(arguments[1]) && holds_at(arguments[2]);
      case Kind::Div: {
        // Multiplied by the divisor d, the quotient lies between x - (d - 1) and x; the sum must exceed -d.
        const Expr& divisor = arguments[1];
        const Expr bound = lower ? arguments[0] - divisor + 1 : arguments[0];
        return non_negative(line.slope * bound + (line.rest + 1) * divisor - 1);
      }
      default: return holds_at(lower ? atom.range.low : atom.range.high);
    }
  }

  int steps_left_ = 32;
};

}  // namespace

bool always_at_most(const Expr& a, const Expr& b) {
  const Interval left = a.range();
  const Interval right = b.range();
  if (a == b || left.high <= right.low) return true;
  if (left.low > right.high) return false;
  try {
    return Prover().non_negative(b - a);
  } catch (const Error&) {
    return false;  // A bound overflowed, which proves nothing.
  }
}

}  // namespace rabbet
