#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <unordered_map>

#include "schedule/loop/function.hpp"

namespace rabbet::loop {

class Builder;

/// A scalar or a vector. Where the two meet the scalar is splatted, and a plain number takes the other's
/// dtype.
class Val {
 public:
  Val() = default;
  Val(Builder& builder, int id) : builder_(&builder), id_(id) {}

  /// False for a default-made one, which as a mask lets everything through.
  explicit operator bool() const { return builder_ != nullptr; }
  int id() const { return id_; }
  Builder& builder() const { return *builder_; }
  Type type() const;
  DType dtype() const { return type().dtype; }
  int lanes() const { return type().lanes; }
  std::optional<Number> constant() const;

 private:
  Builder* builder_ = nullptr;
  int id_ = -1;
};

/// The displacement stays apart, so that accesses to neighbours share their base.
struct Address {
  Val base;
  std::int64_t displacement = 0;
};

class Variable {
 public:
  explicit Variable(Val initial);
  Val get() const;
  void set(Val value) const;

 private:
  Val slot_;
};

/// Builds a function. An instruction without effects is made only once, and is placed in the outermost block
/// that has its operands. So emitters write what they mean at each point, and LLVM has nothing left to tidy.
class Builder {
 public:
  explicit Builder(int argument_count) : function_{.argument_count = argument_count}, blocks_(1) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Val constant(Number value, DType dtype = DType::I64);
  Val argument(int position);
  /// The int64 vector 0, 1, 2, ...
  Val iota(int lanes);
  Val stack(std::int64_t bytes);

  /// From memory that does not change while the function runs. With a vector of addresses, it gathers.
  Val load(Type type, Address address, Val mask = {});
  /// From memory that may change, or that must not be read earlier.
  Val load_here(Type type, Address address);
  void store(Address address, Val value, Val mask = {});
  void prefetch(Address address);

  /// Runs while the counter is below `end`.
  void loop(Val begin, Val end, Val step, const std::function<void(Val)>& body);
  void loop(Val begin, Val end, const std::function<void(Val)>& body) { loop(begin, end, constant(1), body); }
  void when(Val condition, const std::function<void()>& body);
  void call(std::string callee, const std::vector<Val>& arguments);
  void leave(Val result);

  Val add_pure(Instruction instruction);
  Val add_here(Instruction instruction);
  const Instruction& operator[](int id) const { return function_.instructions[id]; }
  /// How many loops and conditions enclose the value.
  int depth_of(Val value) const { return depths_[value.id()]; }

  /// The function, named by its contents unless a name is given.
  Function finish(std::string name = {});

 private:
  int append(Instruction instruction, int depth);
  void add_block(Instruction header, const std::function<void(Val)>& body);

  Function function_;
  std::vector<int> depths_;
  std::vector<std::vector<int>> blocks_;  ///< Those that are open, outermost first.
  std::unordered_map<Digest, int> known_;
};

Val apply(Op op, std::vector<Val> operands);
Val cast(Val value, DType dtype);
Val bitcast(Val value, DType dtype);
Val splat(Val value, int lanes);
Val shuffle(Val first, Val second, std::vector<int> lanes);
Val any(Val mask);
Val bits_of(Val mask);
Val count_bits(Val bits);
Val lowest_bit(Val bits);
Val multiply_add(Val a, Val b, Val c);
/// The same for float vectors, with the result kept in the register of `sum`.
Val multiply_into(Val a, Val b, Val sum);
/// For words that hold two int16 or bfloat16 each; or four bytes, which are unsigned in `a` and signed in
/// `b`.
Val dot_add(Val a, Val b, Val c, DType part_of_b);
Val scale(Val x, Val exponent);
/// Combines a vector's lanes, pairwise, into a scalar.
Val fold_lanes(Op op, Val vector);
/// Either mask may be absent.
Val both(Val first_mask, Val second_mask);

/// `x` itself, or the number `x` in the dtype of `other`.
template <class T>
Val like(Val other, T x) {
  if constexpr (std::same_as<T, Val>) {
    return x;
  } else if constexpr (std::integral<T>) {
    return other.builder().constant(static_cast<std::int64_t>(x), other.dtype());
  } else {
    return other.builder().constant(static_cast<double>(x), other.dtype());
  }
}

template <class T>
concept Scalable = std::same_as<T, Val> || std::is_arithmetic_v<T>;

Val select(Val condition, Val if_true, Scalable auto if_false) {
  return apply(Op::Select, {condition, if_true, like(if_true, if_false)});
}
Val operator+(Val a, Scalable auto b) { return apply(Op::Add, {a, like(a, b)}); }
Val operator-(Val a, Scalable auto b) { return apply(Op::Sub, {a, like(a, b)}); }
Val operator*(Val a, Scalable auto b) { return apply(Op::Mul, {a, like(a, b)}); }
Val operator/(Val a, Scalable auto b) { return apply(Op::Div, {a, like(a, b)}); }
Val operator%(Val a, Scalable auto b) { return apply(Op::Rem, {a, like(a, b)}); }
Val operator&(Val a, Scalable auto b) { return apply(Op::And, {a, like(a, b)}); }
Val operator|(Val a, Scalable auto b) { return apply(Op::Or, {a, like(a, b)}); }
Val operator<<(Val a, Scalable auto b) { return apply(Op::ShiftLeft, {a, like(a, b)}); }
Val operator>>(Val a, Scalable auto b) { return apply(Op::ShiftRight, {a, like(a, b)}); }
Val operator<(Val a, Scalable auto b) { return apply(Op::Less, {a, like(a, b)}); }
Val operator>(Val a, Scalable auto b) { return apply(Op::Less, {like(a, b), a}); }
Val operator>=(Val a, Scalable auto b) { return apply(Op::LessEqual, {like(a, b), a}); }
Val equal(Val a, Scalable auto b) { return apply(Op::Equal, {a, like(a, b)}); }
Val min(Val a, Scalable auto b) { return apply(Op::Min, {a, like(a, b)}); }
Val max(Val a, Scalable auto b) { return apply(Op::Max, {a, like(a, b)}); }
inline Val operator-(Val a) { return apply(Op::Neg, {a}); }
inline Val operator~(Val a) { return apply(Op::Not, {a}); }

/// For int64 values that are not negative, where unsigned division is quicker.
Val quotient(Val a, Val divisor);
inline Val quotient_up(Val a, Val divisor) { return quotient(a + divisor - 1, divisor); }

}  // namespace rabbet::loop
