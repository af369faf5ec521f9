#pragma once

// Arithmetic on symbolic tensors. Operands broadcast as in NumPy and must share a dtype; a plain number or a
// size takes the dtype of the tensor beside it. A dtype that an operation does not take is the user's error.

#include <concepts>

#include "ir/builder.hpp"

namespace rabbet::ir {

/// A tensor, a number or a size.
class Operand {
 public:
  // NOLINTBEGIN(*-explicit-*)
  Operand(Value value) : content_(value) {}
  Operand(double number) : content_(number) {}
  Operand(std::integral auto number) : content_(Expr(number)) {}
  Operand(Expr size) : content_(std::move(size)) {}
  // NOLINTEND(*-explicit-*)

  const Value* tensor() const { return std::get_if<Value>(&content_); }
  Value to_tensor(Builder& builder, DType dtype) const;

 private:
  std::variant<Value, double, Expr> content_;
};

/// Integer Div and Rem fail the call on a divisor of zero, and on a quotient that overflows.
Value apply(Op op, const Operand& a, const Operand& b);
Value apply(Op op, Value a);
Value cast(Value value, DType dtype);
Value bitcast(Value value, DType dtype);
/// One of the two branches must be a tensor.
Value where(Value condition, const Operand& if_true, const Operand& if_false);

/// The integer `value`, where `condition` holds; elsewhere the call fails. See Check.
Value checked(Value condition, Value value, const Operand& fallback, std::string message,
              const Expr& detail = 0);

/// A bool tensor, with `condition` in terms of indices_of(shape).
Value mask(Builder& builder, const Expr& condition, Shape shape);

/// Whether the value is this operation on single elements, which a reduction with it is not.
bool applies(Value value, Op op);
/// Whether it is the maximum of a float tensor and 0.
bool is_relu(Value value);

template <class A, class B>
concept TensorOperands = (std::same_as<A, Value> || std::same_as<B, Value>) &&
                         std::convertible_to<A, Operand> && std::convertible_to<B, Operand>;

#define RABBET_BINARY(function, op, first, second) \
  template <class A, class B>                      \
    requires TensorOperands<A, B>                  \
  Value function(const A& a, const B& b) {         \
    return apply(Op::op, first, second);           \
  }
RABBET_BINARY(operator+, Add, a, b)
RABBET_BINARY(operator-, Sub, a, b)
RABBET_BINARY(operator*, Mul, a, b)
RABBET_BINARY(operator/, Div, a, b)
RABBET_BINARY(operator&, And, a, b)
RABBET_BINARY(operator|, Or, a, b)
RABBET_BINARY(operator^, Xor, a, b)
RABBET_BINARY(operator<<, ShiftLeft, a, b)
RABBET_BINARY(operator>>, ShiftRight, a, b)
RABBET_BINARY(operator<, Less, a, b)
RABBET_BINARY(operator>, Less, b, a)
RABBET_BINARY(operator<=, LessEqual, a, b)
RABBET_BINARY(operator>=, LessEqual, b, a)
RABBET_BINARY(equal, Equal, a, b)
RABBET_BINARY(minimum, Min, a, b)
RABBET_BINARY(maximum, Max, a, b)
#undef RABBET_BINARY

inline Value operator-(Value a) { return apply(Op::Neg, a); }
inline Value operator~(Value a) { return apply(Op::Not, a); }

}  // namespace rabbet::ir
