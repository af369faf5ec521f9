#include "shape/print.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"

namespace rabbet {
namespace {

using Kind = Atom::Kind;

class Printer {
 public:
  explicit Printer(std::span<const std::string> names) : names_(names) {}

  std::string print(const Expr& expr) {
    if (const Atom* atom = expr.as_atom()) return print(*atom);
    std::string text;
    const auto add = [&](std::int64_t coefficient, const std::string& factors) {
      std::string number = std::to_string(coefficient);
      if (!text.empty() && coefficient < 0) number.erase(0, 1);
      if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
      if (factors.empty()) {
        text += number;
      } else {
        text += number == "1" ? factors : fmt::format("{} * {}", number, factors);
      }
    };
    for (const Monomial& monomial : expr.monomials()) {
      add(monomial.coefficient,
          join(monomial.factors, " * ", [&](const AtomRef& atom) { return operand(Expr(atom)); }));
    }
    if (text.empty() || expr.constant_term() != 0) add(expr.constant_term(), "");
    return text;
  }

 private:
  std::string operand(const Expr& expr) {
    const Atom* atom = expr.as_atom();
    const bool is_call =
        atom != nullptr && (atom->kind == Kind::Min || atom->kind == Kind::Max) && !is_condition(expr);
    const bool is_name = atom != nullptr && (atom->kind == Kind::Index || atom->kind == Kind::Symbol);
    return expr.constant() || is_call || is_name ? print(expr) : fmt::format("({})", print(expr));
  }

  /// `difference` against 0, with the negative terms moved to the right.
  std::string comparison(const Expr& difference, std::string_view relation, std::string_view mirrored) {
    Expr left;
    for (const Monomial& monomial : difference.monomials()) {
      if (monomial.coefficient > 0) left += Expr(monomial);
    }
    if (left == 0) return comparison(-difference, mirrored, relation);
    return fmt::format("{} {} {}", print(left), relation, print(left - difference));
  }

  std::string print(const Atom& atom) {
    if (--atoms_left_ < 0) return "...";  // Shared atoms can make the text exponentially long.
    const std::vector<Expr>& arguments = atom.arguments;
    const auto infix = [&](std::string_view sign) {
      return join(arguments, sign, [&](const Expr& argument) { return operand(argument); });
    };
    const auto call = [&](std::string_view name) {
      return fmt::format("{}({})", name,
                         join(arguments, ", ", [&](const Expr& argument) { return print(argument); }));
    };
    const bool logical = std::ranges::all_of(arguments, is_condition);
    switch (atom.kind) {
      case Kind::Index: return fmt::format("i{}", atom.id);
      case Kind::Symbol: return atom.id < std::ssize(names_) ? names_[atom.id] : fmt::format("s{}", atom.id);
      case Kind::Div: return infix(" // ");
      case Kind::Mod: return infix(" % ");
      case Kind::Min: return logical ? infix(" and ") : call("min");
      case Kind::Max: return logical ? infix(" or ") : call("max");
      case Kind::Select: return call("select");
      case Kind::NonNegative: return comparison(arguments[0], ">=", "<=");
      case Kind::Zero: break;
    }
    const Atom* negated = arguments[0].as_atom();
    if (negated != nullptr && negated->kind == Kind::Zero)
      return comparison(negated->arguments[0], "!=", "!=");
    return comparison(arguments[0], "==", "==");
  }

  std::span<const std::string> names_;
  int atoms_left_ = 200;
};

}  // namespace

std::string to_string(const Expr& expr, std::span<const std::string> symbol_names) {
  return Printer(symbol_names).print(expr);
}

std::string to_string(std::span<const Expr> list, std::span<const std::string> symbol_names) {
  return fmt::format("[{}]",
                     join(list, ", ", [&](const Expr& expr) { return to_string(expr, symbol_names); }));
}

}  // namespace rabbet
