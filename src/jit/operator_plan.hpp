#pragma once

#include "jit/single_operator.hpp"

namespace rabbet::jit {

/// The launch lists of one operator, with a place in the caller's memory for every tensor. An operator has
/// one slice, or more where a size depends on data: planning runs all but the last, to learn those sizes.
class OperatorPlan {
 public:
  OperatorPlan(std::shared_ptr<OperatorCode> code, const OperatorInputs& inputs);

  std::int64_t workspace_bytes() const;
  const OperatorInputs& inputs() const { return inputs_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }

  void launch(std::span<std::byte> workspace, const OperatorInputs& inputs,
              std::span<const Tensor> outputs) const;

 private:
  /// A tensor that is an input, or that a slice writes.
  struct Slot {
    enum class Home : std::uint8_t { Input, Output, Workspace };

    Tensor form;
    Home home;
    std::int64_t place;  ///< Its position among the inputs or outputs, or its offset.
  };

  struct Step {
    std::shared_ptr<const CompiledSlice> slice;
    std::vector<std::int64_t> symbols;
    runtime::LaunchList list;
    std::vector<int> inputs;  ///< Slots.
    std::vector<int> outputs;
  };

  std::vector<Tensor> tensors_in(const std::vector<int>& slots) const;
  void add_steps();
  void run_to_learn_sizes(const Step& step);
  void place_slots();
  void run(const Step& step, std::byte* arena, const std::function<Tensor(int slot)>& tensor_in) const;

  std::shared_ptr<OperatorCode> code_;
  OperatorInputs inputs_;
  std::vector<Tensor> outputs_;
  std::vector<Slot> slots_;
  std::vector<Step> steps_;
  std::vector<int> results_;  ///< The slot of each output.
  std::int64_t used_bytes_ = 0;
};

}  // namespace rabbet::jit
