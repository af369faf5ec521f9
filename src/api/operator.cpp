#include "rabbet/operator.hpp"

#include "api/errors.hpp"
#include "jit/operator_plan.hpp"

namespace rabbet {

std::int64_t Plan::workspace_bytes() const { return plan_->workspace_bytes(); }
const OperatorInputs& Plan::inputs() const { return plan_->inputs(); }
const std::vector<Tensor>& Plan::outputs() const { return plan_->outputs(); }

void Plan::launch(std::span<std::byte> workspace, const OperatorInputs& inputs,
                  std::span<const Tensor> outputs) const {
  translating_errors([&] { plan_->launch(workspace, inputs, outputs); });
}

Operator::Operator(std::string_view name, const Attributes& attributes, const OperatorOptions& options)
    : operator_(translating_errors(
          [&] { return std::make_shared<jit::SingleOperator>(name, attributes, options); })) {}

Plan Operator::plan(const OperatorInputs& inputs) const {
  return translating_errors(
      [&] { return Plan(std::make_shared<jit::OperatorPlan>(operator_->code_for(inputs), inputs)); });
}

}  // namespace rabbet
