// From one dtype to another. Casts to and from strings are the built-in package's.

#include "ops/family.hpp"
#include "ops/small_numbers.hpp"

namespace rabbet::ops {
namespace {

DType target_of(Operation& op) {
  const auto dtype = op.dtype("to");
  if (!dtype) invalid_model("the attribute 'to' is missing");
  return *dtype;
}

Value cast_to(Operation& op, DType dtype) {
  using enum Narrowing::Exponent;
  const std::string_view mode = op.choice("round_mode", {"up", "down", "nearest"});
  const Narrowing narrowing{op.flag("saturate", true), mode == "up" ? Up : mode == "down" ? Down : Nearest};
  return converted(op.input(0), dtype, narrowing);
}

Value lower_cast(Operation& op) { return cast_to(op, target_of(op)); }
Value lower_cast_like(Operation& op) { return cast_to(op, op.input(1).dtype()); }

Value lower_bit_cast(Operation& op) {
  const Value x = op.input(0);
  const DType dtype = target_of(op);
  if (x.dtype() == DType::String || dtype == DType::String) invalid_input("a string has no bits to cast");
  if (bits_of(x.dtype()) != bits_of(dtype))
    invalid_input("{} and {} differ in width", name_of(x.dtype()), name_of(dtype));
  if (dtype != DType::Bool && x.dtype() != DType::Bool) return bitcast(x, dtype);
  return dtype == DType::Bool ? cast(bitcast(x, DType::U8), dtype) : bitcast(cast(x, DType::U8), dtype);
}

constexpr auto operators = std::to_array<Operator>({
    {"BitCast", 26, lower_bit_cast},
    {"Cast", 6, lower_cast},
    {"CastLike", 15, lower_cast_like},
});

}  // namespace

Family cast_operators() { return operators; }

}  // namespace rabbet::ops
