// What can be traced of sequences and optionals. Whether an optional has a value shows in its dtype, which is
// guarded. The other operators on sequences run on the host: see jit/sequences.hpp.

#include "graph/rewrites.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

bool has_element(Value optional) { return optional && optional.dtype() != DType::Nothing; }

Value lower_optional(Operation& op) {
  const Value element = op.input_of_any_kind(0);
  return element ? element : op.builder().literal(0, DType::Nothing);
}

Value lower_optional_has_element(Operation& op) {
  return op.builder().literal(has_element(op.input_of_any_kind(0)) ? 1 : 0, DType::Bool);
}

Value lower_optional_get_element(Operation& op) {
  const Value optional = op.input_of_any_kind(0);
  if (!has_element(optional)) invalid_input("the optional has no value");
  return optional;
}

Value lower_sequence_length(Operation& op) {
  const Value sequence = op.input_of_any_kind(0);
  if (!sequence || sequence.dtype() != DType::Sequence) invalid_input("expected a sequence");
  return op.builder().formula(sequence.size(0));
}

Expr checked_position(Operation& op, const Expr& length) {
  const Expr position = op.scalar(op.input(0));
  op.require(position >= -length && position < length,
             "the position {} is out of range for a sequence of {} items", position, length);
  return select(position < 0, position + length, position);
}

/// Takes a position, and then the inputs and attributes of a SplitToSequence.
Value lower_sequence_at_of_split(Operation& op) {
  const Value x = op.input(1);
  const Value split = op.optional_input(2);
  const int axis = checked_axis(op.integer("axis", 0), x.rank());
  const bool keeps_axis = op.flag("keepdims", true) || split;
  const Expr& size = x.size(axis);
  if (!keeps_axis) return take(x, axis, checked_position(op, size));

  const Shape lengths = split ? op.integers(split, Operation::long_list) : Shape{1};
  if (!split || split.rank() == 0) {
    const Expr& each = lengths.front();
    op.require(each > 0, "expected parts of a positive size, not {}", each);
    const Expr first = checked_position(op, ceil_div(size, each)) * each;
    return slice(x, axis, first, usually_at_most(op, each, size - first));
  }
  const Shape starts = starts_of_parts(op, lengths, size);
  const std::int64_t position = op.assumptions().pin(checked_position(op, std::ssize(lengths)));
  return slice(x, axis, starts[position], lengths[position]);
}

constexpr auto operators = std::to_array<Operator>({
    {"Optional", 15, lower_optional},
    {"OptionalGetElement", 15, lower_optional_get_element},
    {"OptionalHasElement", 15, lower_optional_has_element},
    {"SequenceLength", 11, lower_sequence_length},
    {"SequenceAtOfSplit", 1, lower_sequence_at_of_split, graph::own_domain},
});

}  // namespace

Family container_operators() { return operators; }

}  // namespace rabbet::ops
