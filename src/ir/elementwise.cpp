#include "ir/elementwise.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ir/number.hpp"
#include "ir/views.hpp"

namespace rabbet::ir {
namespace {

Value add_broadcast(Primitive primitive, std::vector<Value> operands, DType dtype) {
  Builder& builder = operands.front().builder();
  Shape shape = operands.front().shape();
  for (const Value operand : operands)
    shape = broadcast_shapes(builder.assumptions(), shape, operand.shape());
  for (Value& operand : operands) operand = broadcast_to(operand, shape);
  return builder.add(std::move(primitive), operands, dtype, shape);
}

std::pair<Value, Value> of_one_dtype(const Operand& a, const Operand& b) {
  const Value* known = a.tensor() != nullptr ? a.tensor() : b.tensor();
  ensure(known != nullptr, "neither operand is a tensor");
  const Value left = a.to_tensor(known->builder(), known->dtype());
  const Value right = b.to_tensor(known->builder(), known->dtype());
  if (left.dtype() != right.dtype()) {
    invalid_input("expected operands of one dtype, not {} and {}", name_of(left.dtype()),
                  name_of(right.dtype()));
  }
  return {left, right};
}

void refuse_opaque(DType dtype) {
  if (is_opaque(dtype)) unsupported("arithmetic on {}", name_of(dtype));
}

void require_dtype(Op op, DType dtype) {
  refuse_opaque(dtype);
  const bool on_bits = op == Op::Not || (op >= Op::And && op <= Op::ShiftRight);
  const bool takes_bool = op == Op::Not || (op >= Op::Min && op <= Op::Xor) || is_comparison(op);
  if (needs_floats(op) && !is_float(dtype)) invalid_input("expected floats, not {}", name_of(dtype));
  if (on_bits && is_float(dtype)) invalid_input("expected integers or bools, not {}", name_of(dtype));
  if (!takes_bool && dtype == DType::Bool) invalid_input("expected numbers, not bool");
}

Value safe_divisor(Value dividend, Value divisor) {
  divisor = checked(~equal(divisor, 0), divisor, 1, "integer division by zero");
  if (!is_signed_integer(divisor.dtype())) return divisor;
  const Value is_minus_one = equal(divisor, -1);
  if (literal_of(is_minus_one) == Number(0)) return divisor;
  const Value overflows = is_minus_one & equal(dividend, range_of(dividend.dtype()).low);
  return checked(~overflows, divisor, 1, "integer division overflows: the lowest integer is divided by -1");
}

}  // namespace

Value Operand::to_tensor(Builder& builder, DType dtype) const {
  return std::visit(Overloaded{
                        [](Value value) { return value; },
                        [&](double number) { return builder.literal(number, dtype); },
                        [&](const Expr& size) { return cast(builder.formula(size), dtype); },
                    },
                    content_);
}

Value apply(Op op, const Operand& a, const Operand& b) {
  auto [left, right] = of_one_dtype(a, b);
  require_dtype(op, left.dtype());
  if ((op == Op::Div || op == Op::Rem) && is_integer(left.dtype())) right = safe_divisor(left, right);
  return add_broadcast(Elementwise{op}, {left, right}, is_comparison(op) ? DType::Bool : left.dtype());
}

Value apply(Op op, Value a) {
  require_dtype(op, a.dtype());
  return add_broadcast(Elementwise{op}, {a}, a.dtype());
}

Value cast(Value value, DType dtype) {
  if (value.dtype() == dtype) return value;
  refuse_opaque(value.dtype());
  // Zero stands for the element whose bits are all 0, with which any dtype can be padded.
  if (literal_of(value) == Number(0)) return value.builder().literal(0, dtype, value.shape());
  refuse_opaque(dtype);
  return add_broadcast(Elementwise{Op::Cast}, {value}, dtype);
}

Value bitcast(Value value, DType dtype) {
  return value.dtype() == dtype ? value : add_broadcast(Elementwise{Op::Bitcast}, {value}, dtype);
}

Value where(Value condition, const Operand& if_true, const Operand& if_false) {
  if (condition.dtype() != DType::Bool)
    invalid_input("expected a bool condition, not {}", name_of(condition.dtype()));
  const auto [yes, no] = of_one_dtype(if_true, if_false);
  return add_broadcast(Elementwise{Op::Select}, {condition, yes, no}, yes.dtype());
}

Value checked(Value condition, Value value, const Operand& fallback, std::string message,
              const Expr& detail) {
  const Value safe = fallback.to_tensor(value.builder(), value.dtype());
  return add_broadcast(Check{std::move(message), detail}, {condition, value, safe}, value.dtype());
}

Value mask(Builder& builder, const Expr& condition, Shape shape) {
  return cast(builder.formula(condition, std::move(shape)), DType::Bool);
}

bool applies(Value value, Op op) {
  const auto* elementwise = value.node().as<Elementwise>();
  return elementwise != nullptr && elementwise->op == op;
}

bool is_relu(Value value) { return applies(value, Op::Max) && literal_of(value.operand(1)) == Number(0.0); }

}  // namespace rabbet::ir
