#include "jit/loops.hpp"

#include <cstring>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/tensor.hpp"

namespace rabbet::jit {
namespace {

/// A Loop's inputs, and its body's, start with the trip count and the condition.
constexpr std::size_t loop_controls = 2;

/// An attribute with one entry, by default 0, for each scanned input or output.
std::vector<std::int64_t> list_of(const graph::Node& node, std::string_view name, std::size_t count) {
  auto list = attribute(node, name, std::optional(std::vector<std::int64_t>(count)));
  if (list.size() != count) invalid_model("the attribute '{}' must have {} entries", name, count);
  return list;
}

std::size_t scanned_count(const graph::Node& node) {
  return attribute<std::int64_t>(node, "num_scan_inputs");
}

/// `controls` of the node's inputs come before its states, and `scanned` after them. The body takes and gives
/// some controls of its own.
void check_counts(const graph::Node& node, std::size_t controls, std::size_t scanned,
                  std::size_t body_controls, std::size_t body_conditions) {
  const graph::Graph& body = node.subgraph("body");
  if (node.inputs.size() < controls || scanned > node.inputs.size() - controls ||
      contains(std::span(node.inputs).subspan(controls), graph::absent))
    invalid_model("an input is missing");
  const std::size_t states = node.inputs.size() - controls - scanned;
  if (body.inputs.size() != body_controls + states + scanned)
    invalid_model("it has {} inputs, and its body {}", node.inputs.size(), body.inputs.size());
  if (node.outputs.size() < states || body.outputs.size() != node.outputs.size() + body_conditions) {
    invalid_model("its {} outputs do not fit its {} states and the {} outputs of its body",
                  node.outputs.size(), states, body.outputs.size());
  }
}

std::vector<Tensor> copies_of(std::span<const Tensor* const> inputs) {
  return map_to_vector(inputs, [](const Tensor* input) { return *input; });
}

template <class T>
T scalar_of(const Tensor& tensor, DType dtype, std::string_view what) {
  if (tensor.dtype != dtype || tensor.element_count() != 1) {
    invalid_input("expected one {} as {}, got {} of shape {}", name_of(dtype), what, name_of(tensor.dtype),
                  to_string(tensor.shape));
  }
  T value{};
  std::memcpy(&value, tensor.data, sizeof value);
  return value;
}

bool condition_of(const Tensor& tensor) {
  return scalar_of<std::uint8_t>(tensor, DType::Bool, "the condition") != 0;
}

/// The step's number or its condition, which a body may declare as a scalar or as a list of one.
template <class T>
Tensor control(const TensorInfo& declared, DType dtype, T value) {
  Tensor tensor = Tensor::allocate(dtype, declared.shape && declared.shape->size() == 1 ? Dims{1} : Dims());
  tensor.elements<T>().front() = value;
  return tensor;
}

/// With no steps to go by, the declared type decides.
Tensor form_without_steps(const TensorInfo& declared) {
  if (!declared.dtype)
    invalid_model("it takes no steps, and its output '{}' declares no type", declared.name);
  Dims shape;
  for (const Dimension& dimension : declared.shape.value_or(std::vector<Dimension>()))
    shape.push_back(dimension.size.value_or(0));
  return Tensor::borrow(*declared.dtype, shape, nullptr);
}

Tensor stack(const std::vector<Tensor>& steps, const TensorInfo& declared, std::int64_t wanted_axis) {
  const Tensor form = steps.empty() ? form_without_steps(declared) : as_tensor(steps.front());
  const std::size_t axis = checked_axis(wanted_axis, form.shape.size() + 1);
  Tensor whole = Tensor::allocate(form.dtype, with_axis_inserted(form.shape, axis, std::ssize(steps)));
  for (const int step : count_to(steps.size())) {
    if (steps[step].dtype != form.dtype || steps[step].shape != form.shape) {
      invalid_input("the output '{}' is {}{} at the first step, but {}{} at step {}", declared.name,
                    name_of(form.dtype), to_string(form.shape), name_of(steps[step].dtype),
                    to_string(steps[step].shape), step);
    }
    copy_elements(steps[step], take(whole, axis, step));
  }
  return whole;
}

/// What Loop and Scan share: states that are fed back, and outputs that are gathered.
class Steps {
 public:
  Steps(const HostCall& call, std::span<const Tensor> initial, std::size_t first_state)
      : call_(call),
        body_(call.node.subgraph("body")),
        first_state_(first_state),
        state_count_(initial.size()),
        inputs_(body_.inputs.size()),
        gathered_(call.node.outputs.size() - state_count_) {
    for (const int i : count_to(state_count_)) inputs_[first_state + i] = initial[i];
    append(inputs_, call.captures);
  }

  std::vector<Tensor>& inputs() { return inputs_; }
  const TensorInfo& declared_input(int position) const {
    return call_.model.values[body_.inputs[position]].info;
  }

  /// The last of the body's outputs are the states, and then what is gathered.
  void keep(std::span<Tensor> outputs) {
    outputs = outputs.last(state_count_ + gathered_.size());
    for (const int i : count_to(state_count_)) inputs_[first_state_ + i] = std::move(outputs[i]);
    for (const int i : count_to(gathered_.size()))
      gathered_[i].push_back(std::move(outputs[state_count_ + i]));
  }

  std::vector<Tensor> finish() {
    const auto axes = list_of(call_.node, "scan_output_axes", gathered_.size());
    const auto backwards = list_of(call_.node, "scan_output_directions", gathered_.size());
    std::vector<Tensor> results;
    append(results, std::span(inputs_).subspan(first_state_, state_count_));
    for (const int i : count_to(gathered_.size())) {
      if (backwards[i] != 0) std::ranges::reverse(gathered_[i]);
      results.push_back(stack(gathered_[i],
                              call_.model.values[std::span(body_.outputs).last(gathered_.size())[i]].info,
                              axes[i]));
    }
    return results;
  }

 private:
  const HostCall& call_;
  const graph::Graph& body_;
  std::size_t first_state_;
  std::size_t state_count_;
  std::vector<Tensor> inputs_;
  std::vector<std::vector<Tensor>> gathered_;
};

/// How many positions the scanned inputs all have along their axes.
std::int64_t common_length(std::span<const Tensor> scanned, const std::vector<std::int64_t>& axes) {
  const auto length_of = [&](int i) {
    return as_tensor(scanned[i]).shape[checked_axis(axes[i], scanned[i].shape.size())];
  };
  for (const int i : count_to(scanned.size())) {
    if (length_of(i) != length_of(0))
      invalid_input("the scanned inputs have different lengths: {} and {}", length_of(0), length_of(i));
  }
  return length_of(0);
}

/// `inputs` are the states, and then what is scanned.
std::vector<Tensor> scan(const HostCall& call, std::span<const Tensor> inputs, std::string_view directions) {
  const std::span<const Tensor> scanned = inputs.last(scanned_count(call.node));
  const std::size_t states = inputs.size() - scanned.size();
  const auto axes = list_of(call.node, "scan_input_axes", scanned.size());
  const auto backwards = list_of(call.node, directions, scanned.size());
  const std::int64_t length = common_length(scanned, axes);
  Steps steps(call, inputs.first(states), 0);
  for (std::int64_t step = 0; step < length; ++step) {
    for (const int i : count_to(scanned.size())) {
      steps.inputs()[states + i] = take(scanned[i], checked_axis(axes[i], scanned[i].shape.size()),
                                        backwards[i] != 0 ? length - 1 - step : step);
    }
    std::vector<Tensor> outputs = call.body(steps.inputs());
    steps.keep(outputs);
  }
  return steps.finish();
}

/// The rows of a batch, each filled up with zeros to `length` steps.
Tensor stack_padded(const std::vector<Tensor>& rows, const TensorInfo& declared, std::int64_t length) {
  const auto steps_of = [](const Tensor& row) { return row.shape[0]; };
  Tensor form = rows.empty() ? stack({}, declared, 0) : std::ranges::max(rows, {}, steps_of);
  form.shape[0] = length;
  Tensor whole = Tensor::allocate(form.dtype, with_axis_inserted(form.shape, 0, std::ssize(rows)));
  std::memset(whole.data, 0, whole.byte_count());
  for (const int i : count_to(rows.size())) {
    if (steps_of(rows[i]) > 0)
      fill_with(part_of(take(whole, 0, i), 0, 0, steps_of(rows[i])), rows[i], "row", i);
  }
  return whole;
}

void check_scanned(const graph::Node& node, std::size_t controls) {
  if (scanned_count(node) == 0) invalid_model("an input is missing");
  check_counts(node, controls, scanned_count(node), 0, 0);
}

}  // namespace

void check_loop(const graph::Node& node) { check_counts(node, loop_controls, 0, loop_controls, 1); }
void check_scan(const graph::Node& node) { check_scanned(node, 0); }
void check_batched_scan(const graph::Node& node) { check_scanned(node, 1); }

std::vector<Tensor> run_loop(const HostCall& call) {
  const Tensor* count = call.optional_input(0);
  const Tensor* condition = call.optional_input(1);
  const auto trips =
      count != nullptr ? scalar_of<std::int64_t>(*count, DType::I64, "the trip count") : INT64_MAX;
  bool goes_on = condition == nullptr || condition_of(*condition);
  Steps steps(call, copies_of(call.inputs.subspan(loop_controls)), loop_controls);
  steps.inputs()[1] = control(steps.declared_input(1), DType::Bool, true);
  for (std::int64_t step = 0; step < trips && goes_on; ++step) {
    steps.inputs()[0] = control(steps.declared_input(0), DType::I64, step);
    std::vector<Tensor> outputs = call.body(steps.inputs());
    goes_on = condition_of(outputs[0]);
    steps.keep(outputs);
  }
  return steps.finish();
}

std::vector<Tensor> run_scan(const HostCall& call) {
  return scan(call, copies_of(call.inputs), "scan_input_directions");
}

std::vector<Tensor> run_batched_scan(const HostCall& call) {
  const std::vector<Tensor> inputs = copies_of(call.inputs.subspan(1));
  const std::size_t scanned = scanned_count(call.node);
  const std::size_t states = inputs.size() - scanned;
  const std::int64_t batch = common_length(inputs, std::vector<std::int64_t>(inputs.size(), 0));
  const std::int64_t longest =
      common_length(std::span(inputs).last(scanned), std::vector<std::int64_t>(scanned, 1));
  const Tensor* given = call.optional_input(0);
  const std::vector<std::int64_t> lengths =
      given != nullptr ? integers_in(*given) : std::vector(batch, longest);
  if (std::ssize(lengths) != batch ||
      std::ranges::any_of(lengths, [&](std::int64_t n) { return n < 0 || n > longest; }))
    invalid_input("expected {} lengths from 0 to {}", batch, longest);

  std::vector<std::vector<Tensor>> rows(call.node.outputs.size());
  for (const int row : count_to(batch)) {
    std::vector<Tensor> own = map_to_vector(inputs, [&](const Tensor& input) { return take(input, 0, row); });
    for (Tensor& input : std::span(own).last(scanned)) input.shape[0] = lengths[row];
    const std::vector<Tensor> results = scan(call, own, "directions");
    for (const int i : count_to(rows.size())) rows[i].push_back(results[i]);
  }
  std::vector<Tensor> outputs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const TensorInfo& declared = call.model.values[call.node.subgraph("body").outputs[i]].info;
    outputs.push_back(i >= states ? stack_padded(rows[i], declared, longest)
                      : batch > 0 ? stack(rows[i], declared, 0)
                                  : inputs[i]);
  }
  return outputs;
}

}  // namespace rabbet::jit
