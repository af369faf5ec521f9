#pragma once

// A tensor's contents at compile time, found by walking back through the primitives to sizes, constants and
// elements of inputs. This is what makes shape arithmetic and most branches vanish.

#include "ir/builder.hpp"

namespace rabbet::ir {

/// The elements of an integer or bool tensor in row-major order, or nothing if only a run can give them.
/// The tensor's shape is pinned.
std::optional<std::vector<Expr>> integers_of(Value value);

/// The same for a float tensor. Elements that come straight from an input are pinned.
std::optional<std::vector<double>> floats_of(Value value);

/// The elements of a small integer or bool tensor of constant shape, each if it is the same in every call.
/// Nothing is added to the guard for the asking.
std::vector<std::optional<std::int64_t>> constant_elements_of(Value value);

}  // namespace rabbet::ir
