#include "jit/sequences.hpp"

#include <fmt/format.h>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/tensor.hpp"

namespace rabbet::jit {
namespace {

Tensor sequence_of(std::vector<Tensor> items) {
  for (const Tensor& item : items) {
    if (as_tensor(item).dtype != items.front().dtype)
      invalid_input("expected items of one dtype, not {} and {}", name_of(items.front().dtype),
                    name_of(item.dtype));
  }
  return Tensor::sequence(std::move(items));
}

/// The user's position, or else the last that is allowed. A negative one counts from the end.
std::int64_t checked_position(const Tensor* given, std::int64_t length, std::int64_t last) {
  const std::vector<std::int64_t> numbers = given != nullptr ? integers_in(*given) : std::vector{last};
  if (numbers.size() != 1) invalid_input("expected one position, not {}", numbers.size());
  const std::int64_t position = numbers.front();
  if (position < -length || position > last)
    invalid_input("the position {} is out of range for a sequence of {} items", position, length);
  return position < 0 ? position + length : position;
}

std::vector<std::int64_t> lengths_of_parts(const Tensor* split, std::int64_t size) {
  std::vector<std::int64_t> lengths = split != nullptr ? integers_in(*split) : std::vector<std::int64_t>{1};
  if (split == nullptr || split->shape.empty()) {
    const std::int64_t each = lengths.front();
    if (each < 1) invalid_input("expected parts of a positive size, not {}", each);
    lengths.assign(size / each, each);
    if (size % each != 0) lengths.push_back(size % each);
  }
  if (std::ranges::any_of(lengths, [](std::int64_t length) { return length < 0; }) ||
      std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0}, checked_add) != size)
    invalid_input("cannot split an axis of size {} into parts of sizes [{}]", size, fmt::join(lengths, ", "));
  return lengths;
}

}  // namespace

Tensor sequence_construct(const HostCall& call) {
  return sequence_of(map_to_vector(count_to(call.inputs.size()), [&](int i) { return call.input(i); }));
}

Tensor sequence_insert(const HostCall& call) {
  const std::span<const Tensor> old = items_of(call.input(0));
  const std::int64_t position = checked_position(call.optional_input(2), std::ssize(old), std::ssize(old));
  std::vector<Tensor> items;
  items.reserve(old.size() + 1);
  append(items, old);
  items.insert(items.begin() + position, call.input(1));
  return sequence_of(std::move(items));
}

Tensor sequence_erase(const HostCall& call) {
  std::vector<Tensor> items;
  append(items, items_of(call.input(0)));
  items.erase(items.begin() +
              checked_position(call.optional_input(1), std::ssize(items), std::ssize(items) - 1));
  return Tensor::sequence(std::move(items));
}

Tensor sequence_at(const HostCall& call) {
  const std::span<const Tensor> items = items_of(call.input(0));
  return items[checked_position(&call.input(1), std::ssize(items), std::ssize(items) - 1)];
}

Tensor split_to_sequence(const HostCall& call) {
  const Tensor& whole = as_tensor(call.input(0));
  const Tensor* split = call.optional_input(1);
  const std::size_t axis = checked_axis(attribute<std::int64_t>(call.node, "axis", 0), whole.shape.size());
  const bool keeps_axis = split != nullptr || attribute<std::int64_t>(call.node, "keepdims", 1) != 0;
  std::vector<Tensor> parts;
  std::int64_t first = 0;
  for (const std::int64_t length : lengths_of_parts(split, whole.shape[axis])) {
    parts.push_back(keeps_axis ? part_of(whole, axis, first, length) : take(whole, axis, first));
    first += length;
  }
  return Tensor::sequence(std::move(parts));
}

Tensor concat_from_sequence(const HostCall& call) {
  const std::span<const Tensor> items = items_of(call.input(0));
  if (items.empty()) invalid_input("the sequence is empty, so the result has no shape");
  const bool stacks = attribute<std::int64_t>(call.node, "new_axis", 0) != 0;
  Dims shape = items.front().shape;
  const std::size_t axis =
      checked_axis(attribute<std::int64_t>(call.node, "axis"), shape.size() + (stacks ? 1 : 0));
  const auto length_of = [&](const Tensor& item) {
    return stacks || axis >= item.shape.size() ? 1 : item.shape[axis];
  };

  if (stacks) shape = with_axis_inserted(shape, axis, 0);
  shape[axis] = 0;
  for (const Tensor& item : items) shape[axis] = checked_add(shape[axis], length_of(item));
  Tensor whole = Tensor::allocate(items.front().dtype, shape);
  std::int64_t first = 0;
  for (const int i : count_to(items.size())) {
    const std::int64_t length = length_of(items[i]);
    fill_with(stacks ? take(whole, axis, first) : part_of(whole, axis, first, length), items[i], "item", i);
    first += length;
  }
  return whole;
}

void check_sequence_map(const graph::Node& node) {
  const graph::Graph& body = node.subgraph("body");
  if (body.inputs.size() != node.inputs.size() || body.outputs.size() != node.outputs.size()) {
    invalid_model("it has {} inputs and {} outputs, and its body {} and {}", node.inputs.size(),
                  node.outputs.size(), body.inputs.size(), body.outputs.size());
  }
}

std::vector<Tensor> sequence_map(const HostCall& call) {
  const std::size_t length = items_of(call.input(0)).size();
  std::vector<Tensor> inputs;
  std::map<int, std::span<const Tensor>> sequences;
  for (const int i : count_to(call.inputs.size())) {
    if (inputs.emplace_back(call.input(i)).dtype != DType::Sequence) continue;
    sequences[i] = items_of(call.input(i));
    if (sequences[i].size() != length)
      invalid_input("the sequences have different lengths: {} and {}", length, sequences[i].size());
  }
  append(inputs, call.captures);

  std::vector<std::vector<Tensor>> results(call.node.outputs.size());
  for (const int step : count_to(length)) {
    for (const auto& [position, items] : sequences) inputs[position] = items[step];
    std::vector<Tensor> outputs = call.body(inputs);
    for (const int i : count_to(results.size())) results[i].push_back(std::move(outputs[i]));
  }
  return map_to_vector(results, sequence_of);
}

}  // namespace rabbet::jit
