#include "jit/operator_plan.hpp"

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "base/memory.hpp"
#include "base/tensor.hpp"
#include "runtime/launch.hpp"

namespace rabbet::jit {
namespace {

Tensor without_data(const Tensor& tensor) { return {tensor.dtype, tensor.shape, tensor.strides}; }

std::string describe(const Tensor& tensor) {
  return fmt::format("{} {} with strides {}", name_of(tensor.dtype), to_string(tensor.shape),
                     to_string(tensor.strides));
}

void require_as_planned(const Tensor& given, const Tensor& planned, std::string_view what,
                        std::size_t position) {
  bool same = given.dtype == planned.dtype && given.shape == planned.shape &&
              given.strides.size() == given.shape.size();
  const bool is_empty = planned.element_count() == 0;
  for (std::size_t axis = 0; same && !is_empty && axis < given.shape.size(); ++axis)
    same = given.shape[axis] == 1 || given.strides[axis] == planned.strides[axis];
  if (!same)
    invalid_input("{} {} is {}, and the plan is for {}", what, position, describe(given), describe(planned));
  if (given.data == nullptr && !is_empty) invalid_input("{} {} has no address", what, position);
}

}  // namespace

OperatorPlan::OperatorPlan(std::shared_ptr<OperatorCode> code, const OperatorInputs& inputs)
    : code_(std::move(code)) {
  for (const int position : count_to(inputs.size())) {
    const std::optional<Tensor>& input = inputs[position];
    inputs_.push_back(input ? std::optional(without_data(*input)) : std::nullopt);
    if (!input) continue;
    if (!is_tensor(input->dtype)) invalid_input("input {} is no tensor", position);
    require_as_planned(*input, *input, "input", position);
    slots_.push_back({*input, Slot::Home::Input, position});
  }
  add_steps();
  place_slots();
  outputs_ = map_to_vector(results_, [&](int slot) {
    return Tensor::borrow(slots_[slot].form.dtype, slots_[slot].form.shape, nullptr);
  });
}

std::vector<Tensor> OperatorPlan::tensors_in(const std::vector<int>& slots) const {
  return map_to_vector(slots, [&](int slot) { return slots_[slot].form; });
}

void OperatorPlan::add_steps() {
  const ResumePoint start = code_->graph().start_of(code_->graph().model().main);
  const ResumePoint* point = &start;
  std::span<const Fixed> fixed;
  results_ = count_to(slots_.size());
  while (point != nullptr) {
    Step& step = steps_.emplace_back(Step{.inputs = results_});
    step.slice = code_->slice_for(*point, fixed, tensors_in(step.inputs), step.symbols);
    step.list.plan(step.slice->runnable(), step.symbols, step.inputs.size(), code_->machine());
    for (const Tensor& form : step.list.outputs) {
      step.outputs.push_back(static_cast<int>(slots_.size()));
      slots_.push_back({form, Slot::Home::Workspace});
    }
    const Exit& exit = step.slice->image().exit;
    std::vector<int> named = step.outputs;
    append(named, step.inputs);
    results_ = map_to_vector(exit.results, [&](int position) { return named[position]; });
    point = exit.next ? &*exit.next : nullptr;
    fixed = exit.fixed;
    if (point != nullptr) run_to_learn_sizes(step);
  }
}

void OperatorPlan::run_to_learn_sizes(const Step& step) {
  for (const int slot : step.outputs)
    slots_[slot].form = Tensor::allocate(slots_[slot].form.dtype, slots_[slot].form.shape);
  run(step, allocate_bytes(step.list.arena_bytes).get(), [&](int slot) { return slots_[slot].form; });
}

/// The arena comes first in the workspace, and then what crosses from slice to slice.
void OperatorPlan::place_slots() {
  for (const Step& step : steps_) used_bytes_ = std::max(used_bytes_, step.list.arena_bytes);
  for (const int i : count_to(slots_.size())) {
    Slot& slot = slots_[i];
    slot.form = without_data(slot.form);
    if (slot.home == Slot::Home::Input) continue;
    if (const auto result = std::ranges::find(results_, i); result != results_.end()) {
      slot.home = Slot::Home::Output;
      slot.place = result - results_.begin();
    } else {
      slot.place = round_up(used_bytes_, cache_line);
      used_bytes_ = checked_add(slot.place, checked_mul(slot.form.element_count(), size_of(slot.form.dtype)));
    }
  }
}

/// With room to align it, so that any memory will do.
std::int64_t OperatorPlan::workspace_bytes() const {
  return used_bytes_ == 0 ? 0 : checked_add(used_bytes_, cache_line - 1);
}

void OperatorPlan::run(const Step& step, std::byte* arena,
                       const std::function<Tensor(int)>& tensor_in) const {
  const std::vector<Tensor> inputs = map_to_vector(step.inputs, tensor_in);
  std::vector<std::int64_t> symbols;
  if (!step.slice->accepts(inputs, symbols) || symbols != step.symbols)
    invalid_input("{}: the sizes depend on elements that have changed since it was planned",
                  code_->graph().describe(0));
  for (const runtime::Extension& extension : step.slice->runnable().extensions)
    runtime::copy_past(inputs[extension.input], tensor_in(step.outputs[extension.output]));
  std::vector<std::byte*> bases{nullptr, arena};
  for (const Tensor& input : inputs) bases.push_back(static_cast<std::byte*>(input.data));
  for (const int slot : step.outputs) bases.push_back(static_cast<std::byte*>(tensor_in(slot).data));
  if (const auto fault = runtime::launch(step.list, bases, runtime::fresh_seed(&bases))) {
    ensure(!fault->redoes, "an operator without constants takes a shortcut");
    code_->graph().blame(fault->node, fault->error);
  }
}

void OperatorPlan::launch(std::span<std::byte> workspace, const OperatorInputs& inputs,
                          std::span<const Tensor> outputs) const {
  if (inputs.size() != inputs_.size() || outputs.size() != outputs_.size()) {
    invalid_input("the plan is for {} inputs and {} outputs, not {} and {}", inputs_.size(), outputs_.size(),
                  inputs.size(), outputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].has_value() != inputs_[i].has_value())
      invalid_input("input {} is left out of only one of the plan and the launch", i);
    if (inputs[i]) require_as_planned(*inputs[i], *inputs_[i], "input", i);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) require_as_planned(outputs[i], outputs_[i], "output", i);
  if (std::ssize(workspace) < workspace_bytes())
    invalid_input("the workspace has {} bytes, and the plan needs {}", workspace.size(), workspace_bytes());

  const auto misalignment =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(workspace.data()) % cache_line);
  std::byte* arena = used_bytes_ == 0 ? nullptr : workspace.data() + (cache_line - misalignment) % cache_line;
  const auto tensor_in = [&](int index) {
    const auto& [form, home, place] = slots_[index];
    Tensor tensor = form;
    tensor.data = home == Slot::Home::Input    ? inputs[place]->data
                  : home == Slot::Home::Output ? outputs[place].data
                                               : arena + place;
    return tensor;
  };
  for (const Step& step : steps_) run(step, arena, std::ref(tensor_in));
  // What is an input, or an earlier output as well, is not yet where it belongs.
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (const Tensor result = tensor_in(results_[i]); result.data != outputs[i].data)
      copy_elements(result, outputs[i]);
  }
}

}  // namespace rabbet::jit
