#pragma once

#include <map>

#include "schedule/loop/builder.hpp"
#include "shape/expr.hpp"

namespace rabbet::loop {

/// What the indices stand for at one place in a function. It turns symbolic integers into instructions.
class Scope {
 public:
  /// Gives the value of an expression without indices, or nothing to have it computed from its parts.
  using Provider = std::function<Val(const Expr&)>;

  Scope(Builder& builder, const Provider& provider) : builder_(&builder), provider_(&provider) {}

  /// With the index bound to a scalar or a vector.
  Scope with(int index_id, Val value) const;
  /// With the index replaced by an expression, which may hold the index itself. Copies of an unrolled body
  /// are made like this, so that their addresses differ by constants.
  Scope shifted(int index_id, const Expr& replacement) const;
  Val operator[](int index_id) const { return values_.at(index_id); }

  Val integer(const Expr& expr) const;
  Val condition(const Expr& expr) const;
  Address address(Val base, const Expr& offset, std::int64_t element_size) const;

  Builder& builder() const { return *builder_; }

 private:
  Expr shift(Expr expr) const;
  std::vector<Val> summands(const Expr& expr) const;
  Val sum(const Expr& expr) const;
  Val test(const Expr& expr) const;
  Val lower(const Atom& atom) const;
  Val divide(const Atom& atom) const;

  Builder* builder_;
  const Provider* provider_;
  std::map<int, Val> values_;
  std::vector<std::pair<int, Expr>> shifts_;
  mutable std::map<Digest, Val> atoms_;
};

}  // namespace rabbet::loop
