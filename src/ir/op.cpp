#include "ir/op.hpp"

#include <array>

namespace rabbet::ir {

std::string_view name_of(Op op) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"cast", "bitcast",    "neg",         "abs",   "not",   "floor",      "ceil",  "round", "sqrt",
       "exp",  "log",        "tanh",        "erf",   "sin",   "cos",        "tan",   "asin",  "acos",
       "atan", "sinh",       "cosh",        "asinh", "acosh", "atanh",      "log1p", "expm1", "add",
       "sub",  "mul",        "div",         "rem",   "pow",   "min",        "max",   "and",   "or",
       "xor",  "shift_left", "shift_right", "equal", "less",  "less_equal", "select"});
  static_assert(names.size() == static_cast<std::size_t>(Op::Select) + 1);
  return names[static_cast<std::size_t>(op)];
}

int arity_of(Op op) {
  if (op == Op::Select) return 3;
  return op < Op::Add ? 1 : 2;
}

void hash_into(Hasher& hasher, const Number& number) {
  std::visit([&](auto value) { hasher(number.index(), value); }, number);
}

}  // namespace rabbet::ir
