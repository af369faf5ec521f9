#include "shape/tape.hpp"

#include "base/algorithm.hpp"
#include "base/checked.hpp"

namespace rabbet {

using Opcode = Tape::Opcode;

void Tape::evaluate(std::span<const std::int64_t> symbols, std::vector<std::int64_t>& values) const {
  values.resize(entries.size());
  std::int64_t* next = values.data();
  for (const auto& [opcode, a, b, c] : entries) {
    std::int64_t& result = *next++;
    switch (opcode) {
      case Opcode::Constant: result = a; break;
      case Opcode::Symbol: result = symbols[a]; break;
      case Opcode::Add: result = checked_add(values[a], values[b]); break;
      case Opcode::Mul: result = checked_mul(values[a], values[b]); break;
      case Opcode::Div: result = floor_div(values[a], values[b]); break;
      case Opcode::Mod: result = floor_mod(values[a], values[b]); break;
      case Opcode::Min: result = std::min(values[a], values[b]); break;
      case Opcode::Max: result = std::max(values[a], values[b]); break;
      case Opcode::Select: result = values[values[a] != 0 ? b : c]; break;
      case Opcode::NonNegative: result = values[a] >= 0 ? 1 : 0; break;
      case Opcode::Zero: result = values[a] == 0 ? 1 : 0; break;
    }
  }
}

Slot TapeWriter::add(Tape::Entry entry) {
  const auto [known, is_new] =
      known_.try_emplace(digest_of(entry.opcode, entry.a, entry.b, entry.c), tape_.entries.size());
  if (is_new) tape_.entries.push_back(entry);
  return known->second;
}

Slot TapeWriter::add(const Atom& atom) {
  if (const auto known = known_.find(atom.digest); known != known_.end()) return known->second;
  ensure(atom.kind != Atom::Kind::Index, "an index is needed outside its loop");
  if (atom.kind == Atom::Kind::Symbol) return add({Opcode::Symbol, atom.id});
  std::vector<Slot> slots = map_to_vector(atom.arguments, std::ref(*this));
  slots.resize(3);
  // From Div on, opcodes and kinds are in the same order.
  const auto opcode = static_cast<Opcode>(static_cast<int>(atom.kind) - static_cast<int>(Atom::Kind::Div) +
                                          static_cast<int>(Opcode::Div));
  const Slot slot = add({opcode, slots[0], slots[1], slots[2]});
  return known_[atom.digest] = slot;
}

Slot TapeWriter::operator()(const Expr& expr) {
  std::optional<Slot> sum;
  if (expr.constant() || expr.constant_term() != 0) sum = add({Opcode::Constant, expr.constant_term()});
  for (const Monomial& monomial : expr.monomials()) {
    std::optional<Slot> term;
    const auto multiply = [&](Slot factor) { term = term ? add({Opcode::Mul, *term, factor}) : factor; };
    for (const AtomRef& atom : monomial.factors) multiply(add(*atom));
    if (monomial.coefficient != 1) multiply(add({Opcode::Constant, monomial.coefficient}));
    sum = sum ? add({Opcode::Add, *sum, *term}) : term;
  }
  return *sum;
}

Slot TapeWriter::largest(std::vector<Slot> slots) {
  if (slots.empty()) return (*this)(0);
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return std::accumulate(slots.begin() + 1, slots.end(), slots.front(),
                         [&](Slot a, Slot b) { return add({Opcode::Max, a, b}); });
}

}  // namespace rabbet
