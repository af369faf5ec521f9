#pragma once

#include <unordered_map>

#include "shape/expr.hpp"

namespace rabbet {

/// A position among the values of a tape.
using Slot = int;

/// Expressions of symbols, flattened into a list that is quick to evaluate and plain to store.
struct Tape {
  enum class Opcode : std::uint8_t {
    Constant,
    Symbol,
    Add,
    Mul,
    Div,
    Mod,
    Min,
    Max,
    Select,
    NonNegative,
    Zero
  };

  struct Entry {
    Opcode opcode = Opcode::Constant;
    std::int64_t a = 0;  ///< The constant, the symbol's id, or like the others a slot.
    Slot b = 0;
    Slot c = 0;
  };

  /// Fails if a value overflows.
  void evaluate(std::span<const std::int64_t> symbols, std::vector<std::int64_t>& values) const;

  std::vector<Entry> entries;
};

/// Appends to a tape, computing each distinct part once.
class TapeWriter {
 public:
  explicit TapeWriter(Tape& tape) : tape_(tape) {}

  Slot operator()(const Expr& expr);
  Slot sum(Slot a, Slot b) { return add({Tape::Opcode::Add, a, b}); }
  /// Of none, 0.
  Slot largest(std::vector<Slot> slots);

 private:
  Slot add(Tape::Entry entry);
  Slot add(const Atom& atom);

  Tape& tape_;
  std::unordered_map<Digest, Slot> known_;
};

}  // namespace rabbet
