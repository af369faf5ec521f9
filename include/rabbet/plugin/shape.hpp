#pragma once

// The shape function's side: sizes as expressions, so that one compile serves all their values.

#include "rabbet/plugin/context.hpp"

namespace rabbet::plugin {

/// A symbolic integer. Comparing gives a condition, for ShapeContext's `require` or `expect`.
class Size {
 public:
  Size(RabbetShapeContext* context, RabbetSize raw) : context_(context), raw_(raw) {}

  RabbetSize raw() const { return raw_; }

#define RABBET_BINARY(function, operation, first, second)                             \
  friend Size function(Size a, Size b) { return a.apply(operation, first, second); }  \
  friend Size function(Size a, std::int64_t b) { return function(a, a.constant(b)); } \
  friend Size function(std::int64_t a, Size b) { return function(b.constant(a), b); }
  RABBET_BINARY(operator+, RABBET_ADD, a, b)
  RABBET_BINARY(operator-, RABBET_SUBTRACT, a, b)
  RABBET_BINARY(operator*, RABBET_MULTIPLY, a, b)
  RABBET_BINARY(operator/, RABBET_DIVIDE, a, b)
  RABBET_BINARY(operator%, RABBET_MODULO, a, b)
  RABBET_BINARY(min, RABBET_MIN, a, b)
  RABBET_BINARY(max, RABBET_MAX, a, b)
  RABBET_BINARY(equal, RABBET_EQUAL, a, b)
  RABBET_BINARY(operator<, RABBET_LESS, a, b)
  RABBET_BINARY(operator>, RABBET_LESS, b, a)
  RABBET_BINARY(operator<=, RABBET_LESS_EQUAL, a, b)
  RABBET_BINARY(operator>=, RABBET_LESS_EQUAL, b, a)
#undef RABBET_BINARY

  friend Size operator&&(Size a, Size b) { return min(a, b); }
  friend Size operator||(Size a, Size b) { return max(a, b); }
  friend Size operator!(Size condition) { return equal(condition, 0); }

  /// Prints its value in the call being traced.
  friend std::ostream& operator<<(std::ostream& stream, Size size) { return stream << size.raw_.hint; }

 private:
  Size constant(std::int64_t value) const { return {context_, {value, 0}}; }
  Size apply(std::int32_t operation, Size a, Size b) const {
    return {context_, context_->apply(context_, operation, a.raw_, b.raw_)};
  }

  RabbetShapeContext* context_;
  RabbetSize raw_;
};

using Shape = std::vector<Size>;

inline std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  stream << '[';
  for (std::size_t axis = 0; axis < shape.size(); ++axis) stream << (axis == 0 ? "" : ", ") << shape[axis];
  return stream << ']';
}

struct SymbolicInput {
  RabbetDType dtype;
  Shape shape;
  std::vector<Size> values;  ///< Of an input that is RABBET_NEEDED and holds integers.
};

class ShapeContext : public NodeContext {
 public:
  using Raw = RabbetShapeContext;

  explicit ShapeContext(Raw* raw) : NodeContext(raw->host, raw->node), raw_(raw) {}

  /// 0 for an optional input that is left out.
  std::size_t input_instances(std::size_t index) const { return count_instances(inputs(), index); }
  SymbolicInput input(std::size_t index, std::size_t instance = 0) const {
    const RabbetSymbolicInput& input = *inputs()[position_of(inputs(), index, instance)];
    return {input.dtype, wrap({input.shape, input.rank}), wrap({input.values, input.value_count})};
  }
  std::size_t output_count() const { return raw_->output_count; }

  Size constant(std::int64_t value) const { return {raw_, {value, 0}}; }
  Size product(std::span<const Size> sizes) const {
    Size result = constant(1);
    for (const Size size : sizes) result = result * size;
    return result;
  }

  /// Whether the condition holds. A call in which it turns out otherwise compiles again.
  bool expect(Size condition) const { return raw_->expect(raw_, condition.raw()) != 0; }
  /// The exact value, so every other value compiles again: for axes, not for sizes.
  std::int64_t pin(Size size) const { return raw_->pin(raw_, size.raw()); }

  using Context::require;
  void require(Size condition, const auto&... message) const { require(expect(condition), message...); }

  void set_output(std::size_t position, RabbetDType dtype, const Shape& shape) const {
    std::vector<RabbetSize> sizes(shape.size());
    std::ranges::transform(shape, sizes.begin(), &Size::raw);
    check(raw_->set_output(raw_, position, dtype, sizes.size(), sizes.data()));
  }

  /// Makes the size that set_output gave the axis a bound. The kernel gives the real one to `set_count`.
  void count_axis(std::size_t position, std::size_t axis, std::size_t counter = 0) const {
    check(raw_->count_axis(raw_, position, axis, counter));
  }

 private:
  std::span<const RabbetSymbolicInput* const> inputs() const { return {raw_->inputs, raw_->input_count}; }

  std::vector<Size> wrap(std::span<const RabbetSize> sizes) const {
    std::vector<Size> wrapped;
    for (const RabbetSize size : sizes) wrapped.emplace_back(raw_, size);
    return wrapped;
  }

  Raw* raw_;
};

}  // namespace rabbet::plugin
