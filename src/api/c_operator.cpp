// operator.h, as a shell around operator.hpp.

#include "api/c_boundary.hpp"
#include "base/algorithm.hpp"
#include "rabbet/operator.h"
#include "rabbet/operator.hpp"

namespace rabbet {
namespace {

template <class T>
std::vector<T> list_in(const RabbetAttribute& attribute) {
  const auto values =
      required(static_cast<const T*>(attribute.values), attribute.count, "the list of an attribute's values");
  return {values.begin(), values.end()};
}

std::string string_from(const char* text) { return required(text, "a string"); }

Attribute attribute_from(const RabbetAttribute& attribute) {
  if (attribute.kind <= RABBET_STRING && attribute.count != 1)
    invalid_model("expected one value in the attribute '{}', not {}", attribute.name, attribute.count);
  switch (attribute.kind) {
    case RABBET_INT:
    case RABBET_BOOLEAN: return list_in<std::int64_t>(attribute).front();
    case RABBET_FLOAT: return list_in<double>(attribute).front();
    case RABBET_STRING: return string_from(list_in<const char*>(attribute).front());
    case RABBET_INTS:
    case RABBET_BOOLEANS: return list_in<std::int64_t>(attribute);
    case RABBET_FLOATS: return list_in<double>(attribute);
    case RABBET_STRINGS: return map_to_vector(list_in<const char*>(attribute), string_from);
    default: unsupported("the kind {} of the attribute '{}'", attribute.kind, attribute.name);
  }
}

Operator operator_from(const RabbetNode& node, std::size_t output_count) {
  Attributes attributes;
  for (const RabbetAttribute* given :
       required(node.attributes, node.attribute_count, "the list of attributes")) {
    const RabbetAttribute attribute = as_current_version(given, "an attribute");
    const std::string name = required(attribute.name, "the name of an attribute");
    attributes[name] = attribute_from(attribute);
  }
  OperatorOptions options{.outputs = static_cast<std::int64_t>(output_count)};
  if (node.opset != 0) options.opset = node.opset;
  return Operator(required(node.type, "the node's type"), attributes, options);
}

std::optional<Tensor> input_from(const RabbetTensor* given) {
  return given != nullptr ? std::optional(tensor_from(given)) : std::nullopt;
}

}  // namespace
}  // namespace rabbet

using namespace rabbet;

struct RabbetSingleOperator {
  Operator single;
};

struct RabbetPlan {
  Plan plan;
  std::vector<RabbetTensor> outputs = map_to_vector(plan.outputs(), view_of);
};

RabbetStatus rabbet_make_operator(const RabbetNode* node, size_t output_count,
                                  RabbetSingleOperator** single) {
  return hand_over(single, [&] {
    return RabbetSingleOperator{operator_from(as_current_version(node, "the node"), output_count)};
  });
}

void rabbet_free_operator(RabbetSingleOperator* single) { delete single; }

RabbetStatus rabbet_plan(const RabbetSingleOperator* single, const RabbetTensor* const* inputs,
                         size_t input_count, size_t* workspace_size, RabbetPlan** plan) {
  return hand_over(plan, [&] {
    const auto tensors = map_to_vector(required(inputs, input_count, "the list of inputs"), input_from);
    const Plan made = required(single, "the operator")->single.plan(tensors);
    *required(workspace_size, "the place for the workspace's size") = made.workspace_bytes();
    return RabbetPlan{made};
  });
}

const RabbetTensor* rabbet_plan_output(const RabbetPlan* plan, size_t index) {
  return plan != nullptr && index < plan->outputs.size() ? &plan->outputs[index] : nullptr;
}

void rabbet_free_plan(RabbetPlan* plan) { delete plan; }

RabbetStatus rabbet_launch(const RabbetPlan* plan, void* workspace, size_t workspace_size,
                           const void* const* inputs, void* const* outputs) {
  return with_status([&] {
    OperatorInputs read = required(plan, "the plan")->plan.inputs();
    std::vector<Tensor> written = plan->plan.outputs();
    for (std::size_t i = 0; i < read.size(); ++i) {
      if (read[i]) read[i]->data = const_cast<void*>(required(inputs, "the list of inputs")[i]);
    }
    for (std::size_t i = 0; i < written.size(); ++i)
      written[i].data = required(outputs, "the list of outputs")[i];
    if (workspace_size > 0) required(workspace, "the workspace");
    plan->plan.launch({static_cast<std::byte*>(workspace), workspace_size}, read, written);
  });
}
