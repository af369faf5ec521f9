#include "schedule/loop/builder.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"
#include "ir/number.hpp"

namespace rabbet::loop {
namespace {

std::vector<int> ids_of(const std::vector<Val>& values) {
  std::vector<int> ids;
  for (const Val value : values) {
    if (value) ids.push_back(value.id());
  }
  return ids;
}

Val lanewise(Opcode opcode, Op op, std::vector<Val> operands, DType dtype) {
  const int lanes = std::ranges::max(operands, {}, &Val::lanes).lanes();
  for (Val& operand : operands) operand = splat(operand, lanes);
  return operands.front().builder().add_pure({opcode, {dtype, lanes}, ids_of(operands), op});
}

std::optional<Val> simplify(Op op, const std::vector<Val>& operands, DType dtype) {
  const Val first = operands.front();
  const Val last = operands.back();
  if (op == Op::Select) {
    return first.constant() ? std::optional(operands[first.constant() == Number(0) ? 2 : 1]) : std::nullopt;
  }
  // Floats are left alone: a kernel must give the same bits whether or not its sizes are constants.
  if (is_float(first.dtype()) || is_float(dtype)) return std::nullopt;
  if (std::ranges::all_of(operands, [](Val operand) { return operand.constant().has_value(); })) {
    const std::vector<Number> numbers =
        map_to_vector(operands, [](Val operand) { return *operand.constant(); });
    if (const auto result = ir::fold(op, first.dtype(), dtype, numbers))
      return first.builder().constant(*result, dtype);
  }
  const auto is = [](Val value, std::int64_t number) { return value.constant() == Number(number); };
  if (((op == Op::Add || op == Op::Sub) && is(last, 0)) || ((op == Op::Mul || op == Op::Div) && is(last, 1)))
    return first;
  if ((op == Op::Add && is(first, 0)) || (op == Op::Mul && (is(first, 1) || is(last, 0)))) return last;
  if (op == Op::Mul && is(first, 0)) return first;
  return std::nullopt;
}

Val apply_as(Op op, const std::vector<Val>& operands, DType dtype) {
  const auto simpler = simplify(op, operands, dtype);
  return simpler ? *simpler : lanewise(Opcode::Apply, op, operands, dtype);
}

}  // namespace

Type Val::type() const { return (*builder_)[id_].type; }

std::optional<Number> Val::constant() const {
  const Instruction& instruction = (*builder_)[id_];
  return instruction.opcode == Opcode::Constant ? std::optional(instruction.number) : std::nullopt;
}

Variable::Variable(Val initial) : slot_(initial.builder().add_here({Opcode::Variable, initial.type()})) {
  set(initial);
}
Val Variable::get() const { return slot_.builder().add_here({Opcode::Get, slot_.type(), {slot_.id()}}); }

void Variable::set(Val value) const {
  slot_.builder().add_here({Opcode::Set, slot_.type(), {slot_.id(), splat(value, slot_.lanes()).id()}});
}

int Builder::append(Instruction instruction, int depth) {
  function_.instructions.push_back(std::move(instruction));
  depths_.push_back(depth);
  return static_cast<int>(depths_.size()) - 1;
}

Val Builder::add_pure(Instruction instruction) {
  const auto [entry, is_new] = known_.try_emplace(digest_of(instruction));
  if (is_new) {
    int depth = 0;
    for (const int operand : instruction.operands) depth = std::max(depth, depths_[operand]);
    entry->second = append(std::move(instruction), depth);
    blocks_.at(depth).push_back(entry->second);
  }
  return {*this, entry->second};
}

Val Builder::add_here(Instruction instruction) {
  return {*this,
          blocks_.back().emplace_back(append(std::move(instruction), static_cast<int>(blocks_.size()) - 1))};
}

/// The block joins its parent only when it is complete, and so after all that was hoisted out of it.
void Builder::add_block(Instruction header, const std::function<void(Val)>& body) {
  const int id = append(std::move(header), static_cast<int>(blocks_.size()));
  blocks_.emplace_back();
  body({*this, id});
  function_.instructions[id].body = std::move(blocks_.back());
  blocks_.pop_back();
  blocks_.back().push_back(id);
}

Val Builder::constant(Number value, DType dtype) {
  return add_pure({.opcode = Opcode::Constant, .type = {dtype}, .number = ir::convert(value, dtype)});
}

Val Builder::argument(int position) { return add_pure({.opcode = Opcode::Argument, .number = position}); }
Val Builder::iota(int lanes) {
  return lanes == 1 ? constant(0) : add_pure({Opcode::Iota, {DType::I64, lanes}});
}
Val Builder::stack(std::int64_t bytes) { return add_here({.opcode = Opcode::Stack, .number = bytes}); }

Val Builder::load(Type type, Address address, Val mask) {
  if (mask) mask = splat(mask, type.lanes);
  return add_pure({.opcode = Opcode::Load,
                   .type = type,
                   .operands = ids_of({address.base, mask}),
                   .number = address.displacement});
}

Val Builder::load_here(Type type, Address address) {
  return add_here({.opcode = Opcode::Load,
                   .type = type,
                   .operands = {address.base.id()},
                   .number = address.displacement});
}

void Builder::store(Address address, Val value, Val mask) {
  if (mask) mask = splat(mask, value.lanes());
  add_here({.opcode = Opcode::Store,
            .type = value.type(),
            .operands = ids_of({address.base, value, mask}),
            .number = address.displacement});
}

void Builder::prefetch(Address address) {
  add_here({.opcode = Opcode::Prefetch, .operands = {address.base.id()}, .number = address.displacement});
}

void Builder::loop(Val begin, Val end, Val step, const std::function<void(Val)>& body) {
  const Number runs = (begin < end).constant().value_or(-1);
  if (runs == Number(0) || begin.id() == end.id()) return;
  if (runs == Number(1) && (begin + step < end).constant() == Number(0)) return body(begin);
  add_block({Opcode::Loop, {}, ids_of({begin, end, step})}, body);
}

void Builder::when(Val condition, const std::function<void()>& body) {
  if (!condition.constant()) return add_block({Opcode::If, {}, {condition.id()}}, [&](Val) { body(); });
  if (condition.constant() != Number(0)) body();
}

void Builder::call(std::string callee, const std::vector<Val>& arguments) {
  add_here({.opcode = Opcode::Call, .operands = ids_of(arguments), .callee = std::move(callee)});
}

void Builder::leave(Val result) { add_here({Opcode::Return, {}, {result.id()}}); }

Function Builder::finish(std::string name) {
  function_.body = std::move(blocks_.front());
  function_.name =
      name.empty() ? "kernel_" + to_hex(digest_of(function_.instructions, function_.body)) : std::move(name);
  return std::move(function_);
}

Val apply(Op op, std::vector<Val> operands) {
  return apply_as(op, operands, is_comparison(op) ? DType::Bool : operands.back().dtype());
}

Val cast(Val value, DType dtype) {
  return value.dtype() == dtype ? value : apply_as(Op::Cast, {value}, dtype);
}
Val bitcast(Val value, DType dtype) {
  return value.dtype() == dtype ? value : apply_as(Op::Bitcast, {value}, dtype);
}

Val splat(Val value, int lanes) {
  if (value.lanes() == lanes) return value;
  ensure(value.lanes() == 1, "vectors of different lengths meet");
  return value.builder().add_pure({Opcode::Splat, {value.dtype(), lanes}, {value.id()}});
}

Val shuffle(Val first, Val second, std::vector<int> lanes) {
  const Type type{first.dtype(), static_cast<int>(lanes.size())};
  return first.builder().add_pure({.opcode = Opcode::Shuffle,
                                   .type = type,
                                   .operands = {first.id(), second.id()},
                                   .shuffle = std::move(lanes)});
}

Val any(Val mask) {
  return mask.lanes() == 1 ? mask : mask.builder().add_pure({Opcode::Any, {DType::Bool}, {mask.id()}});
}

Val bits_of(Val mask) { return mask.builder().add_pure({Opcode::Bits, {}, {mask.id()}}); }
Val count_bits(Val bits) { return bits.builder().add_pure({Opcode::CountBits, {}, {bits.id()}}); }
Val lowest_bit(Val bits) { return bits.builder().add_pure({Opcode::LowestBit, {}, {bits.id()}}); }

Val multiply_add(Val a, Val b, Val c) {
  return is_float(a.dtype()) ? lanewise(Opcode::MultiplyAdd, Op::Add, {a, b, c}, a.dtype()) : a * b + c;
}

Val multiply_into(Val a, Val b, Val sum) {
  return sum.builder().add_pure(
      {.opcode = Opcode::MultiplyAdd, .type = sum.type(), .operands = ids_of({a, b, sum}), .number = 1});
}

Val dot_add(Val a, Val b, Val c, DType part_of_b) {
  return c.builder().add_pure({.opcode = Opcode::DotAdd,
                               .type = c.type(),
                               .operands = ids_of({splat(a, c.lanes()), b, c}),
                               .number = static_cast<std::int64_t>(part_of_b)});
}

Val scale(Val x, Val exponent) { return lanewise(Opcode::Scale, Op::Add, {x, exponent}, x.dtype()); }

Val fold_lanes(Op op, Val vector) {
  while (vector.lanes() > 1) {
    const std::vector<int> low = count_to(vector.lanes() / 2);
    const std::vector<int> high = map_to_vector(low, [&](int lane) { return lane + (vector.lanes() / 2); });
    vector = apply(op, {shuffle(vector, vector, low), shuffle(vector, vector, high)});
  }
  return vector;
}

Val both(Val first_mask, Val second_mask) {
  if (first_mask && second_mask) return first_mask & second_mask;
  return first_mask ? first_mask : second_mask;
}

Val quotient(Val a, Val divisor) {
  if (divisor.constant() == Number(1)) return a;
  return cast(cast(a, DType::U64) / cast(divisor, DType::U64), DType::I64);
}

}  // namespace rabbet::loop
