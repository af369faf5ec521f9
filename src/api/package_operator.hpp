#pragma once

// What a framework must know to adopt a package's operator: its ports, and its shapes as formulas.

#include <optional>

#include "rabbet/attribute.hpp"
#include "shape/tape.hpp"

namespace rabbet {

/// The operators of every package on the search path but the built-in one. No library is loaded.
RABBET_API std::vector<std::string> packaged_operators();

struct Declaration {
  struct Port {
    std::string name;
    bool is_optional;
    bool is_repeated;
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> attributes;
};

/// Fails unless a package serves the operator.
RABBET_API Declaration declaration_of(std::string_view name);

/// What a shape function made of its inputs. The tape's symbols are their sizes, one input after another.
struct ShapeRule {
  struct Output {
    DType dtype;
    std::vector<std::optional<Slot>> sizes;  ///< Empty where a size depends on elements.
  };

  Tape tape;
  std::vector<Slot> conditions;  ///< The rule holds where none of these is 0.
  std::vector<Output> outputs;
};

/// Of the inputs, only the dtypes and shapes are read.
RABBET_API ShapeRule shape_rule_of(std::string_view name, const Attributes& attributes,
                                   std::span<const std::optional<Tensor>> inputs, int outputs);

}  // namespace rabbet
