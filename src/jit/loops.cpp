#include "jit/loops.hpp"

#include <cstring>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "base/tensor.hpp"

namespace rabbet::jit {
namespace {

/// A Loop's inputs, and its body's, start with the trip count and the condition.
constexpr std::size_t loop_controls = 2;

template <class T>
T attribute(const graph::Node& node, std::string_view name, T fallback) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return fallback;
  if (!std::holds_alternative<T>(found->second)) invalid_model("the attribute '{}' has the wrong type", name);
  return std::get<T>(found->second);
}

/// An attribute with one entry, by default 0, for each scanned input or output.
std::vector<std::int64_t> list_of(const graph::Node& node, std::string_view name, std::size_t count) {
  auto list = attribute(node, name, std::vector<std::int64_t>(count));
  if (list.size() != count) invalid_model("the attribute '{}' must have {} entries", name, count);
  return list;
}

std::size_t state_count(const graph::Node& node) {
  return node.inputs.size() -
         (node.op_type == "Loop" ? loop_controls : attribute<std::int64_t>(node, "num_scan_inputs", 0));
}

std::size_t checked_axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) invalid_input("the axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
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

/// The tensor at one position of an axis.
Tensor take(const Tensor& whole, std::size_t axis, std::int64_t position) {
  Tensor part{.dtype = whole.dtype, .owner = whole.owner};
  part.data = static_cast<std::byte*>(whole.data) + position * whole.strides[axis] * size_of(whole.dtype);
  for (std::size_t other = 0; other < whole.shape.size(); ++other) {
    if (other == axis) continue;
    part.shape.push_back(whole.shape[other]);
    part.strides.push_back(whole.strides[other]);
  }
  return part;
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
  const Tensor form = steps.empty() ? form_without_steps(declared) : steps.front();
  const std::size_t axis = checked_axis(wanted_axis, form.shape.size() + 1);
  std::vector<std::int64_t> shape(form.shape.begin(), form.shape.end());
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), std::ssize(steps));
  Tensor whole = Tensor::allocate(form.dtype, Dims(shape));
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
  Steps(const graph::Model& model, const graph::Node& node, std::span<const Tensor* const> initial,
        std::size_t first_state, std::span<const Tensor> captures)
      : model_(model),
        body_(node.subgraph("body")),
        first_state_(first_state),
        state_count_(initial.size()),
        inputs_(body_.inputs.size()),
        gathered_(node.outputs.size() - state_count_) {
    for (const int i : count_to(state_count_)) inputs_[first_state + i] = *initial[i];
    append(inputs_, captures);
  }

  std::vector<Tensor>& inputs() { return inputs_; }
  const TensorInfo& declared_input(int position) const { return model_.values[body_.inputs[position]].info; }

  /// The last of the body's outputs are the states, and then what is gathered.
  void keep(std::span<Tensor> outputs) {
    outputs = outputs.last(state_count_ + gathered_.size());
    for (const int i : count_to(state_count_)) inputs_[first_state_ + i] = std::move(outputs[i]);
    for (const int i : count_to(gathered_.size()))
      gathered_[i].push_back(std::move(outputs[state_count_ + i]));
  }

  std::vector<Tensor> finish(const graph::Node& node) {
    const auto axes = list_of(node, "scan_output_axes", gathered_.size());
    const auto backwards = list_of(node, "scan_output_directions", gathered_.size());
    std::vector<Tensor> results;
    append(results, std::span(inputs_).subspan(first_state_, state_count_));
    for (const int i : count_to(gathered_.size())) {
      if (backwards[i] != 0) std::ranges::reverse(gathered_[i]);
      results.push_back(stack(
          gathered_[i], model_.values[std::span(body_.outputs).last(gathered_.size())[i]].info, axes[i]));
    }
    return results;
  }

 private:
  const graph::Model& model_;
  const graph::Graph& body_;
  std::size_t first_state_;
  std::size_t state_count_;
  std::vector<Tensor> inputs_;
  std::vector<std::vector<Tensor>> gathered_;
};

void count_and_test(Steps& steps, const Tensor* count, const Tensor* condition, const Body& body) {
  const auto trips =
      count != nullptr ? scalar_of<std::int64_t>(*count, DType::I64, "the trip count") : INT64_MAX;
  bool goes_on = condition == nullptr || condition_of(*condition);
  steps.inputs()[1] = control(steps.declared_input(1), DType::Bool, true);
  for (std::int64_t step = 0; step < trips && goes_on; ++step) {
    steps.inputs()[0] = control(steps.declared_input(0), DType::I64, step);
    std::vector<Tensor> outputs = body(steps.inputs());
    goes_on = condition_of(outputs[0]);
    steps.keep(outputs);
  }
}

void scan(Steps& steps, const graph::Node& node, std::span<const Tensor* const> scanned, const Body& body) {
  const auto axes = list_of(node, "scan_input_axes", scanned.size());
  const auto backwards = list_of(node, "scan_input_directions", scanned.size());
  const auto axis_of = [&](int i) { return checked_axis(axes[i], scanned[i]->shape.size()); };
  const std::int64_t length = scanned[0]->shape[axis_of(0)];
  for (const int i : count_to(scanned.size())) {
    if (scanned[i]->shape[axis_of(i)] != length) {
      invalid_input("the scanned inputs have different lengths: {} and {}", length,
                    scanned[i]->shape[axis_of(i)]);
    }
  }
  for (std::int64_t step = 0; step < length; ++step) {
    for (const int i : count_to(scanned.size())) {
      steps.inputs()[state_count(node) + i] =
          take(*scanned[i], axis_of(i), backwards[i] != 0 ? length - 1 - step : step);
    }
    std::vector<Tensor> outputs = body(steps.inputs());
    steps.keep(outputs);
  }
}

}  // namespace

void check_loop(const graph::Node& node) {
  const graph::Graph& body = node.subgraph("body");
  const bool is_scan = node.op_type == "Scan";
  const std::size_t states = state_count(node);
  if (states >= node.inputs.size() ||
      contains(std::span(node.inputs).subspan(is_scan ? 0 : loop_controls), graph::absent)) {
    invalid_model("an input is missing");
  }
  if (body.inputs.size() != node.inputs.size())
    invalid_model("it has {} inputs, and its body {}", node.inputs.size(), body.inputs.size());
  if (node.outputs.size() < states || body.outputs.size() != node.outputs.size() + (is_scan ? 0 : 1)) {
    invalid_model("its {} outputs do not fit its {} states and the {} outputs of its body",
                  node.outputs.size(), states, body.outputs.size());
  }
}

std::vector<Tensor> run_loop(const graph::Model& model, const graph::Node& node,
                             std::span<const Tensor* const> inputs, std::span<const Tensor> captures,
                             const Body& body) {
  const bool is_scan = node.op_type == "Scan";
  const std::size_t first_state = is_scan ? 0 : loop_controls;
  Steps steps(model, node, inputs.subspan(first_state, state_count(node)), first_state, captures);
  is_scan ? scan(steps, node, inputs.subspan(state_count(node)), body)
          : count_and_test(steps, inputs[0], inputs[1], body);
  return steps.finish(node);
}

}  // namespace rabbet::jit
