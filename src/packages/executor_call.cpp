#include "packages/executor_call.hpp"

#include "base/error.hpp"
#include "packages/collective.hpp"
#include "packages/host.hpp"

namespace rabbet::packages {

ExecutorCall::ExecutorCall(const Executor& executor, const char* type, tiling::Context context, bool counts)
    : executor_(executor), context_(std::move(context)) {
  const RabbetCall* call = call_.emplace(type, context_).get();
  input_count_ = call->input_count;
  if (counts) counts_position_ = call->output_count;
  prepare({.call = call});
}

ExecutorCall::ExecutorCall(const Executor& executor, std::span<const Argument> inputs,
                           std::span<const Argument> outputs)
    : executor_(executor), parameters_(inputs.begin(), inputs.end()) {
  using Input = CollectiveInput;
  const auto list = [&](int input) {
    return RabbetIntList{parameters_[input].values.size(), parameters_[input].values.data()};
  };
  const std::optional<DType>& sent = inputs[Input::Data].dtype;
  collective_ = {.struct_size = sizeof collective_,
                 .kind = static_cast<std::int32_t>(*list(Input::Kind).values),
                 .reduction = static_cast<std::int32_t>(*list(Input::Reduction).values),
                 .dtype = static_cast<RabbetDType>(sent ? *sent : *outputs.back().dtype),
                 .group = list(Input::Group),
                 .peer = *list(Input::Peer).values,
                 .counts = list(Input::Counts),
                 .shape = list(Input::Shape),
                 .axes = list(Input::Axes)};
  input_count_ = sent ? 1 : 0;
  prepare({.collective = &collective_});
}

void ExecutorCall::prepare(RabbetPrepareContext context) {
  context.executor = executor_.table.state;
  call_package(executor_.package, executor_.table.prepare, context);
  prepared_ = context.prepared;
  workspace_bytes_ = std::max<std::int64_t>(context.workspace_size, 0);
}

void ExecutorCall::launch(std::int64_t /*first_block*/, std::int64_t /*end_block*/, void* const* tensors,
                          void* workspace, StringStore* /*strings*/) const {
  constexpr std::size_t tokens = 2;
  void* const* outputs = tensors + input_count_ + tokens;
  RabbetLaunchContext context{
      .executor = executor_.table.state,
      .prepared = prepared_,
      .inputs = tensors,
      .outputs = outputs,
      .counts = counts_position_ ? static_cast<std::int64_t*>(outputs[*counts_position_]) : nullptr,
      .workspace = static_cast<char*>(workspace)};
  call_package(executor_.package, executor_.table.launch, context);
  if (executor_.table.wait != nullptr) call_package(executor_.package, executor_.table.wait, context);
}

}  // namespace rabbet::packages
