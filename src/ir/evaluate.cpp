#include "ir/evaluate.hpp"

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ir/number.hpp"
#include "ir/scalar.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ir {
namespace {

using Position = std::vector<Expr>;
using Found = std::optional<Scalar>;

// Past these, a kernel is the better way to find a value.
constexpr int max_steps = 4096;
constexpr int max_depth = 256;
constexpr std::int64_t max_reduced = 64;
/// Sizes get multiplied, and the terms of a sum with them.
constexpr std::size_t max_summands = 8;

enum class Reading : std::uint8_t {
  Integers,   ///< Integer inputs become symbols.
  PinFloats,  ///< So do they, and a float input that is reached through rearrangements alone is pinned.
  Constants,  ///< Nothing symbolic is computed with, so nothing is assumed.
};

class Evaluator {
 public:
  Evaluator(Builder& builder, Reading reading)
      : builder_(builder), assumptions_(builder.assumptions()), reading_(reading) {}

  /// The element at this row-major offset.
  Found element(Value value, std::int64_t offset) {
    steps_left_ = max_steps;
    return at(value.id(), position_of(offset, assumptions_.resolve(value.shape())));
  }

 private:
  Found at(NodeId id, const Position& position) {
    const Digest key = digest_of(id, position);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    if (--steps_left_ < 0 || depth_ > max_depth) return std::nullopt;
    const Node& node = builder_[id];
    const int computes = node.is<Elementwise, Reduce>() ? 1 : 0;
    ++depth_;
    computing_ += computes;
    Found result = std::visit(
        [&](const auto& primitive) { return this->evaluate(primitive, node, position); }, node.primitive);
    computing_ -= computes;
    --depth_;
    if (auto* integer = result ? std::get_if<Expr>(&*result) : nullptr) {
      *integer = assumptions_.resolve(*integer);
      if (integer->has_indices() || (reading_ == Reading::Constants && !integer->constant())) result.reset();
    }
    return known_[key] = result;
  }

  std::optional<bool> decide(const Expr& condition) {
    const Expr open = assumptions_.resolve(condition);
    if (open.has_indices() || (reading_ == Reading::Constants && !open.constant())) return std::nullopt;
    return assumptions_.expect(open);
  }

  std::optional<std::vector<std::int64_t>> known_position(const Position& position) {
    const Position resolved = assumptions_.resolve(position);
    if (!std::ranges::all_of(resolved, [](const Expr& index) { return index.constant().has_value(); }))
      return std::nullopt;
    return map_to_vector(resolved, &Expr::constant_term);
  }

  std::optional<Position> integers_at(std::span<const NodeId> ids, const Position& position) {
    Position integers;
    for (const NodeId id : ids) {
      const Found integer = at(id, position);
      if (!integer) return std::nullopt;
      integers.push_back(std::get<Expr>(*integer));
    }
    return integers;
  }

  Found evaluate(const Input& input, const Node& node, const Position& position) {
    const auto known = known_position(position);
    if (!known || reading_ == Reading::Constants) return std::nullopt;
    if (!is_float(node.dtype)) {
      // Arithmetic on a huge integer may wrap, and pinning an id or a time stamp would compile at every call.
      if (computing_ > 0 && assumptions_.is_huge(input.index, *known)) return std::nullopt;
      return assumptions_.element(input.index, *known);
    }
    if (reading_ != Reading::PinFloats || computing_ > 0) return std::nullopt;
    return to_scalar(from_bits(assumptions_.pin_element(input.index, *known), node.dtype));
  }

  Found evaluate(const Constant& constant, const Node&, const Position& position) {
    const auto known = known_position(position);
    return known ? Found(to_scalar(element_of(constant.tensor, *known))) : std::nullopt;
  }

  static Found evaluate(const Literal& literal, const Node&, const Position&) {
    return to_scalar(literal.value);
  }

  static Found evaluate(const Formula& formula, const Node&, const Position& position) {
    return Substitution::of_indices(position)(formula.value);
  }

  Found evaluate(const Elementwise& elementwise, const Node& node, const Position& position) {
    std::vector<Scalar> operands;
    for (const NodeId id : node.operands) {
      const Found operand = at(id, position);
      if (!operand) return std::nullopt;
      operands.push_back(*operand);
    }
    return apply(elementwise.op, builder_[node.operands.back()].dtype, node.dtype, operands);
  }

  Found apply(Op op, DType from, DType to, std::span<const Scalar> operands) {
    try {
      return apply_to_scalars(assumptions_, op, from, to, operands);
    } catch (const Error&) {
      return std::nullopt;  // Sizes cannot overflow, but in a kernel integers wrap.
    }
  }

  /// One that fails is left to its kernel, which reports it.
  Found evaluate(const Check&, const Node& node, const Position& position) {
    const Found condition = at(node.operands[0], position);
    return condition && decide(std::get<Expr>(*condition)) == true ? at(node.operands[1], position)
                                                                   : std::nullopt;
  }

  Found evaluate(const View& view, const Node& node, const Position& position) {
    Substitution here = Substitution::of_indices(position);
    const auto valid = decide(here(view.valid));
    if (!valid) return std::nullopt;
    return *valid ? at(node.operands[0], assumptions_.resolve(here(view.index))) : to_scalar(view.fill);
  }

  Found evaluate(const Concat& concat, const Node& node, const Position& position) {
    Position within = position;
    for (const NodeId part : node.operands) {
      const Expr& length = builder_[part].shape[concat.axis];
      const auto inside = decide(within[concat.axis] < length);
      if (!inside) break;
      if (*inside) return at(part, within);
      within[concat.axis] += -length;
    }
    return std::nullopt;
  }

  Found evaluate(const Gather&, const Node& node, const Position& position) {
    const auto source = integers_at(std::span(node.operands).subspan(1), position);
    return source ? at(node.operands[0], *source) : std::nullopt;
  }

  Found evaluate(const Scatter& scatter, const Node& node, const Position& position) {
    const Shape updates = assumptions_.resolve(builder_[node.operands[1]].shape);
    const auto count = product(updates).constant();
    if (scatter.combine || !count || *count > max_reduced) return std::nullopt;
    for (std::int64_t offset = *count - 1; offset >= 0; --offset) {
      const Position update = position_of(offset, updates);
      const auto target = integers_at(std::span(node.operands).subspan(2), update);
      if (!target || !known_position(*target) || !known_position(position)) return std::nullopt;
      if (known_position(*target) == known_position(position)) return at(node.operands[1], update);
    }
    return at(node.operands[0], position);
  }

  Found evaluate(const Reduce& reduce, const Node& node, const Position& position) {
    const Node& source = builder_[node.operands[0]];
    const Shape extents =
        map_to_vector(reduce.axes, [&](int axis) { return assumptions_.resolve(source.shape[axis]); });
    const auto count = product(extents).constant();
    if (!count || *count > max_reduced) return std::nullopt;
    Found total = to_scalar(identity_of(reduce.op, node.dtype));
    for (std::int64_t offset = 0; offset < *count && total; ++offset) {
      Position full = position;
      const Position inner = position_of(offset, extents);
      for (const int i : count_to(inner.size())) full.insert(full.begin() + reduce.axes[i], inner[i]);
      const Found next = at(node.operands[0], full);
      if (!next) return std::nullopt;
      total = offset == 0 ? next : apply(reduce.op, node.dtype, node.dtype, std::array{*total, *next});
      const Expr* sum = total ? std::get_if<Expr>(&*total) : nullptr;
      if (sum != nullptr && sum->monomials().size() > max_summands) return std::nullopt;
    }
    return total;
  }

  static Found evaluate(const auto&, const Node&, const Position&) { return std::nullopt; }

  Builder& builder_;
  Assumptions& assumptions_;
  Reading reading_;
  std::unordered_map<Digest, Found> known_;
  int steps_left_ = 0;
  int depth_ = 0;
  int computing_ = 0;
};

template <class T>
std::optional<std::vector<T>> elements_of(Value value, Reading reading) {
  Assumptions& assumptions = value.assumptions();
  const std::int64_t count = assumptions.hint(product(value.shape()));
  for (const Expr& size : value.shape()) assumptions.pin(size);
  Evaluator evaluator(value.builder(), reading);
  std::vector<T> elements;
  for (std::int64_t offset = 0; offset < count; ++offset) {
    const Found element = evaluator.element(value, offset);
    if (!element || !std::holds_alternative<T>(*element)) return std::nullopt;
    elements.push_back(std::get<T>(*element));
  }
  return elements;
}

}  // namespace

std::optional<std::vector<Expr>> integers_of(Value value) {
  if (is_float(value.dtype()) || is_opaque(value.dtype()))
    invalid_input("expected integers, not {}", name_of(value.dtype()));
  return elements_of<Expr>(value, Reading::Integers);
}

std::optional<std::vector<double>> floats_of(Value value) {
  if (!is_float(value.dtype())) invalid_input("expected floats, not {}", name_of(value.dtype()));
  return elements_of<double>(value, Reading::PinFloats);
}

std::vector<std::optional<std::int64_t>> constant_elements_of(Value value) {
  const auto count = product(value.assumptions().resolve(value.shape())).constant();
  if (is_float(value.dtype()) || is_opaque(value.dtype()) || !count || *count > max_reduced) return {};
  Evaluator evaluator(value.builder(), Reading::Constants);
  return map_to_vector(count_to(*count), [&](int offset) {
    const Found element = evaluator.element(value, offset);
    return element ? std::get<Expr>(*element).constant() : std::nullopt;
  });
}

}  // namespace rabbet::ir
