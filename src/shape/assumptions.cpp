#include "shape/assumptions.hpp"

#include "base/algorithm.hpp"
#include "shape/analysis.hpp"
#include "shape/print.hpp"

namespace rabbet {
namespace {

using Kind = Atom::Kind;

/// Larger elements, such as the int64 maximum that means "to the end", are pinned, so that sums cannot
/// overflow.
constexpr Interval small_integers{-(std::int64_t{1} << 40), std::int64_t{1} << 40};

bool occurs_in(const Expr& expr, const Atom& atom) {
  bool found = false;
  for_each_atom(expr, [&](const Atom& other) { found |= other.digest == atom.digest; });
  return found;
}

}  // namespace

Assumptions::Assumptions(std::vector<InputForm> inputs, Reader read)
    : read_(std::move(read)), guard_{.inputs = std::move(inputs)}, evaluator_([this](const Atom& atom) {
        return atom.kind == Kind::Symbol ? std::optional<Expr>(hints_[atom.id]) : std::nullopt;
      }) {
  restart_resolver();
}

Assumptions::Assumptions(std::span<const Tensor> inputs)
    : Assumptions(map_to_vector(inputs, InputForm::of),
                  [inputs](const SymbolSource& source) { return source.read(inputs[source.input]); }) {}

Expr Assumptions::symbol(const SymbolSource& source, Interval range) {
  const auto [entry, is_new] =
      symbol_ids_.try_emplace(digest_of(source.kind, source.input, source.position), hints_.size());
  if (is_new) {
    guard_.symbols.push_back(source);
    hints_.push_back(read_(source));
  }
  return Expr::symbol(entry->second, range);
}

Expr Assumptions::size(int input, int axis) {
  Expr size = symbol({SymbolSource::Kind::Size, input, {axis}}, {0, max_size});
  if (!size.range().contains(hint(size))) invalid_input("{} is not a possible size of an axis", hint(size));
  return size;
}

Expr Assumptions::stride(int input, int axis) {
  return symbol({SymbolSource::Kind::Stride, input, {axis}}, {-max_size, max_size});
}

Expr Assumptions::unbounded_element(int input, std::vector<std::int64_t> position) {
  for (const int axis : count_to(position.size())) {
    ensure(position[axis] >= 0 && expect(position[axis] < size(input, axis)),
           "read of an element out of range");
  }
  return symbol({SymbolSource::Kind::Element, input, std::move(position)}, {});
}

Expr Assumptions::element(int input, std::vector<std::int64_t> position) {
  const Expr unbounded = unbounded_element(input, std::move(position));
  const int id = unbounded.as_atom()->id;
  if (resolve(unbounded).constant()) return resolve(unbounded);
  if (guard_.inputs[input].dtype == DType::Bool) return Expr::symbol(id, {0, 1});
  if (!small_integers.contains(hints_[id])) return pin(unbounded);
  expect(unbounded >= small_integers.low);
  expect(unbounded <= small_integers.high);
  return Expr::symbol(id, small_integers);
}

bool Assumptions::is_huge(int input, std::vector<std::int64_t> position) {
  return !small_integers.contains(hint(unbounded_element(input, std::move(position))));
}

std::int64_t Assumptions::pin_element(int input, std::vector<std::int64_t> position) {
  return pin(unbounded_element(input, std::move(position)));
}

std::int64_t Assumptions::hint(const Expr& expr) const {
  const Expr value = evaluator_(expr);
  ensure(value.monomials().empty(), "an index has no hint");
  return value.constant_term();
}

std::string Assumptions::describe(std::span<const Expr> shape) const { return to_string(evaluator_(shape)); }

bool Assumptions::expect(const Expr& condition) {
  const Expr open = resolve(condition);
  const bool holds = hint(open) != 0;
  for (const Expr& part : conjuncts(holds ? open : !open)) learn(resolve(part));
  return holds;
}

bool Assumptions::expect(const Expr& condition, const std::string& if_true, const std::string& if_false) {
  const std::size_t first = guard_.conditions.size();
  const bool holds = expect(condition);
  for (std::size_t i = first; i < guard_.conditions.size(); ++i)
    guard_.captions[i] = holds ? if_true : if_false;
  return holds;
}

std::int64_t Assumptions::pin(const Expr& expr) {
  const std::int64_t value = hint(expr);
  if (expr.constant()) return value;
  // The lowest integer has no negative. Modulo 2^64, in which guards compute, it is its own.
  learn(value == Interval::minus_infinity ? Atom::make(Kind::Zero, {expr + value}, {0, 1})
                                          : resolve(eq(expr, value)));
  return value;
}

void Assumptions::learn(const Expr& fact) {
  if (fact.constant()) return;
  guard_.conditions.push_back(fact);
  const Expr opposite = !fact;
  if (const Atom* atom = opposite.as_atom()) replacements_.emplace(atom->digest, 0);
  if (const Atom* atom = fact.as_atom()) {
    replacements_.emplace(atom->digest, 1);
    if (atom->kind == Kind::Zero) learn_zero(atom->arguments[0]);
  }
  restart_resolver();
}

/// Solves for the most complex atom, or the latest symbol, so that what stays is simple.
void Assumptions::learn_zero(const Expr& zero) {
  if (zero.constant_term() == Interval::minus_infinity) return;
  const Atom* best = nullptr;
  Expr solution;
  for (const Monomial& monomial : zero.monomials()) {
    if (monomial.factors.size() != 1 || std::abs(monomial.coefficient) != 1) continue;
    const Atom& atom = *monomial.factors.front();
    const Expr rest = zero - Expr(monomial);
    if (occurs_in(rest, atom)) continue;
    if (best != nullptr && std::tie(atom.depth, atom.id) < std::tie(best->depth, best->id)) continue;
    best = &atom;
    solution = rest * -monomial.coefficient;
  }
  if (best != nullptr) replacements_.emplace(best->digest, solution);
}

void Assumptions::restart_resolver() {
  resolver_.emplace([this](const Atom& atom) -> std::optional<Expr> {
    if (const auto found = replacements_.find(atom.digest); found != replacements_.end())
      return resolve(found->second);
    const std::vector<Expr> arguments = resolve(atom.arguments);
    if (arguments == atom.arguments) return std::nullopt;
    return resolve(rebuild(atom, arguments));  // The new atom may be a known one.
  });
}

Expr Assumptions::resolve(const Expr& expr) { return expr.constant() ? expr : (*resolver_)(expr); }
std::vector<Expr> Assumptions::resolve(std::span<const Expr> exprs) { return (*resolver_)(exprs); }

}  // namespace rabbet
