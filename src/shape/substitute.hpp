#pragma once

#include <functional>
#include <unordered_map>

#include "shape/expr.hpp"

namespace rabbet {

/// Rebuilds expressions with some atoms replaced, simplifying on the way. Each distinct atom is visited once.
class Substitution {
 public:
  /// Gives an atom's replacement, or nothing to rebuild the atom from its arguments.
  using Rule = std::function<std::optional<Expr>(const Atom&)>;

  explicit Substitution(Rule rule) : rule_(std::move(rule)) {}

  /// Replaces index i with position[i], and keeps the indices past its end.
  static Substitution of_indices(std::vector<Expr> position);
  static Substitution of_index(int id, const Expr& value);
  /// Replaces symbol i with values[i].
  static Substitution of_symbols(std::vector<std::int64_t> values);

  Expr operator()(const Expr& expr);
  std::vector<Expr> operator()(std::span<const Expr> exprs);

 private:
  Expr replace(const AtomRef& atom);

  Rule rule_;
  std::unordered_map<Digest, Expr> done_;
};

/// An atom like this one, but of other arguments, simplified.
Expr rebuild(const Atom& atom, std::span<const Expr> arguments);

}  // namespace rabbet
