#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "base/digest.hpp"
#include "rabbet/tensor.hpp"

namespace rabbet::ir {

/// Operations on single elements. Operands share one dtype, but for the condition of a Select. Integers wrap.
// clang-format off
enum class Op : std::uint8_t {
  // Floats become integers by truncation, saturating, NaN as 0. Anything but zero becomes true.
  Cast, Bitcast,
  Neg, Abs, Not,
  // Floats only. Round takes a half to the even neighbour.
  Floor, Ceil, Round, Sqrt, Exp, Log, Tanh, Erf, Sin, Cos,
  Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh, Log1p, Expm1,
  // Div and Rem truncate, as in C. Min and Max keep a NaN. Pow is for floats.
  Add, Sub, Mul, Div, Rem, Pow, Min, Max,
  // On bits, and so logical on bools. A shift by the width or more leaves only the sign.
  And, Or, Xor, ShiftLeft, ShiftRight,
  Equal, Less, LessEqual,
  Select,
};
// clang-format on

/// For the mathematical functions, this is also the name in the C library.
std::string_view name_of(Op op);
int arity_of(Op op);
inline bool is_comparison(Op op) { return op >= Op::Equal && op <= Op::LessEqual; }
inline bool needs_floats(Op op) { return (op >= Op::Floor && op <= Op::Expm1) || op == Op::Pow; }

/// One element: a double for the float dtypes, and else an integer. A uint64 is held as its bits.
using Number = std::variant<std::int64_t, double>;

void hash_into(Hasher& hasher, const Number& number);

}  // namespace rabbet::ir
