#pragma once

#include <optional>

#include "shape/guard.hpp"
#include "shape/tape.hpp"

namespace rabbet::jit {

/// A guard as plain data. It explains a miss, and sorts out entries of the disk cache before their code is
/// linked.
struct GuardRecord {
  struct Condition {
    std::string text;
    std::vector<int> symbols;
    Tape tape;  ///< Its last value is the condition's.
  };

  static GuardRecord of(const Guard& guard, std::vector<std::string> input_names);

  /// The first check that the inputs fail, such as "x.shape[1] % 4 == 0 failed: 17".
  std::optional<std::string> failure(std::span<const Tensor> tensors) const;
  std::vector<std::string> lines() const;
  std::string name_of_symbol(int id) const { return symbols[id].name(input_names[symbols[id].input]); }

  std::vector<InputForm> inputs;
  std::vector<std::string> input_names;
  std::vector<SymbolSource> symbols;
  std::vector<Condition> conditions;
};

}  // namespace rabbet::jit
