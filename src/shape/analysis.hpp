#pragma once

// Taking expressions apart, and the arithmetic of positions in tensors.

#include <functional>

#include "shape/expr.hpp"

namespace rabbet {

/// slope * x + rest.
struct Line {
  Expr slope;
  Expr rest;
};

/// The expression as a line in `atom`, if no monomial has it twice. Other atoms may still hold it.
std::optional<Line> linear_in(const Expr& expr, const Atom& atom);

/// Whether any part of a position depends on the index.
bool uses(std::span<const Expr> position, int index_id);

/// How much the expression grows with each step of an index, if that is the same at every step.
std::optional<Expr> stride_along(const Expr& expr, int index_id);

/// Whether it is a sum of indices, each with a coefficient that has no index, and a term without one.
bool is_affine(const Expr& expr);

/// Calls `visit` once for each distinct atom, nested ones too, but not for those in an index's extent.
void for_each_atom(const Expr& expr, const std::function<void(const Atom&)>& visit);

/// The conditions that must all hold for this one to.
std::vector<Expr> conjuncts(const Expr& condition);

/// The indices 0, 1, ... over a shape.
std::vector<Expr> indices_of(std::span<const Expr> shape);

std::vector<Expr> dense_strides(std::span<const Expr> shape);

/// The sum of position[i] * strides[i], in which a quotient and its remainder are joined again.
Expr offset_of(std::span<const Expr> position, std::span<const Expr> strides);

/// The position in `shape` of the element that comes at `offset` in row-major order.
std::vector<Expr> position_of(Expr offset, std::span<const Expr> shape);

}  // namespace rabbet
