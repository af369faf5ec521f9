#include "shape/analysis.hpp"

#include <unordered_set>

#include "base/algorithm.hpp"

namespace rabbet {
namespace {

using Kind = Atom::Kind;

void visit_atoms(const Expr& expr, std::unordered_set<Digest>& seen,
                 const std::function<void(const Atom&)>& visit) {
  for (const Monomial& monomial : expr.monomials()) {
    for (const AtomRef& atom : monomial.factors) {
      if (!seen.insert(atom->digest).second) continue;
      if (atom->kind != Kind::Index) {
        for (const Expr& argument : atom->arguments) visit_atoms(argument, seen, visit);
      }
      visit(*atom);
    }
  }
}

/// Replaces one pair c * d * (x / d) + c * (x % d) with c * x.
std::optional<Expr> rejoin_once(const Expr& expr) {
  for (const Monomial& monomial : expr.monomials()) {
    for (const AtomRef& atom : monomial.factors) {
      const auto line = atom->kind == Kind::Mod ? linear_in(expr, *atom) : std::nullopt;
      if (!line) continue;
      const Expr& whole = atom->arguments[0];
      const Expr& divisor = atom->arguments[1];
      const Expr quotient_part = line->slope * divisor * floor_div(whole, divisor);
      const Expr rest = line->rest - quotient_part;
      if (rest.monomials().size() + quotient_part.monomials().size() == line->rest.monomials().size()) {
        return rest + line->slope * whole;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Line> linear_in(const Expr& expr, const Atom& atom) {
  Line line{.rest = expr.constant_term()};
  for (Monomial monomial : expr.monomials()) {
    const auto uses =
        std::erase_if(monomial.factors, [&](const AtomRef& factor) { return factor->digest == atom.digest; });
    if (uses > 1) return std::nullopt;
    (uses == 1 ? line.slope : line.rest) += Expr(monomial);
  }
  return line;
}

bool uses(std::span<const Expr> position, int index_id) {
  return std::ranges::any_of(position, [&](const Expr& expr) { return expr.depends_on(index_id); });
}

std::optional<Expr> stride_along(const Expr& expr, int index_id) {
  const auto uses_index = [&](const AtomRef& atom) { return contains(atom->indices, index_id); };
  Expr stride;
  for (const Monomial& monomial : expr.monomials()) {
    const auto user = std::ranges::find_if(monomial.factors, uses_index);
    if (user == monomial.factors.end()) continue;
    Monomial others = monomial;
    if ((*user)->kind != Kind::Index || std::erase_if(others.factors, uses_index) > 1) return std::nullopt;
    stride += Expr(others);
  }
  return stride;
}

bool is_affine(const Expr& expr) {
  return std::ranges::all_of(expr.monomials(), [](const Monomial& monomial) {
    // Indices sort first.
    const auto others =
        std::span(monomial.factors).subspan(monomial.factors.front()->kind == Kind::Index ? 1 : 0);
    return std::ranges::all_of(others, [](const AtomRef& atom) { return atom->indices.empty(); });
  });
}

void for_each_atom(const Expr& expr, const std::function<void(const Atom&)>& visit) {
  std::unordered_set<Digest> seen;
  visit_atoms(expr, seen, visit);
}

std::vector<Expr> conjuncts(const Expr& condition) {
  const Atom* atom = condition.as_atom();
  if (atom == nullptr || atom->kind != Kind::Min || !std::ranges::all_of(atom->arguments, is_condition)) {
    return condition == 1 ? std::vector<Expr>() : std::vector{condition};
  }
  std::vector<Expr> parts = conjuncts(atom->arguments[0]);
  append(parts, conjuncts(atom->arguments[1]));
  return parts;
}

std::vector<Expr> indices_of(std::span<const Expr> shape) {
  return map_to_vector(count_to(shape.size()), [&](int axis) { return Expr::index(axis, shape[axis]); });
}

std::vector<Expr> dense_strides(std::span<const Expr> shape) {
  std::vector<Expr> strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Expr offset_of(std::span<const Expr> position, std::span<const Expr> strides) {
  Expr offset;
  for (std::size_t axis = 0; axis < position.size(); ++axis) offset += position[axis] * strides[axis];
  while (const auto simpler = rejoin_once(offset)) offset = *simpler;
  return offset;
}

std::vector<Expr> position_of(Expr offset, std::span<const Expr> shape) {
  std::vector<Expr> position(shape.size());
  // The outermost axis that has a choice takes what is left, with no remainder to simplify away.
  const auto outermost =
      std::ranges::find_if(shape, [](const Expr& size) { return size != 1; }) - shape.begin();
  for (auto axis = std::ssize(shape) - 1; axis >= outermost; --axis) {
    position[axis] = axis == outermost ? offset : floor_mod(offset, shape[axis]);
    if (axis != outermost) offset = floor_div(offset, shape[axis]);
  }
  return position;
}

}  // namespace rabbet
