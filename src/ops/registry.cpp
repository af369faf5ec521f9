#include "ops/registry.hpp"

#include "ops/family.hpp"
#include "ops/limits.hpp"
#include "packages/signature.hpp"

namespace rabbet::ops {
namespace {

constexpr std::array families{
    activation_operators,
    arithmetic_operators,
    attention_operators,
    cast_operators,
    container_operators,
    convolution_operators,
    einsum_operators,
    fused_attention_operators,
    generator_operators,
    gguf_operators,
    indexing_operators,
    layout_operators,
    linear_quantization_operators,
    loss_operators,
    normalization_operators,
    packing_operators,
    pooling_operators,
    product_operators,
    quantization_operators,
    random_operators,
    recurrent_operators,
    reduction_operators,
    resize_operators,
    rotary_operators,
    sampling_operators,
    signal_operators,
    slicing_operators,
    stateful_operators,
};

const Operator* find_operator(const graph::Node& node) {
  static const auto by_name = [] {
    std::map<std::pair<std::string_view, std::string_view>, const Operator*> all;
    for (const auto family : families) {
      for (const Operator& entry : family()) all[{entry.domain, entry.name}] = &entry;
    }
    return all;
  }();
  const auto found = by_name.find({node.domain, node.op_type});
  if (found == by_name.end() || node.opset < found->second->since || node.opset > newest_opset)
    return nullptr;
  return found->second;
}

}  // namespace

bool is_supported(const graph::Node& node) { return find_operator(node) != nullptr; }

bool may_be_random(const graph::Node& node) {
  return node.domain.empty() && std::ranges::count(random_operators(), node.op_type, &Operator::name) > 0;
}

bool needs_string_overload(Operation& operation) {
  if (!packages::string_overload_of(operation.node())) return false;
  const auto holds_strings = [](Value input) { return input.dtype() == DType::String; };
  return std::ranges::any_of(operation.inputs(), holds_strings) ||
         (operation.node().op_type == "Cast" && operation.dtype("to") == DType::String);
}

graph::Node node_for(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return {.op_type = std::string(name), .opset = newest_opset};
  return {
      .domain = std::string(name.substr(0, dot)), .op_type = std::string(name.substr(dot + 1)), .opset = 1};
}

Values lower(Operation& operation) {
  const Operator* entry = find_operator(operation.node());
  ensure(entry != nullptr, "an unsupported operator is traced");
  Values outputs = std::visit([&](auto function) { return Values{function(operation)}; }, entry->lower);
  operation.reject_the_rest();

  outputs.resize(operation.node().outputs.size());
  for (const int position : count_to(outputs.size())) {
    Value& output = outputs[position];
    if (!operation.wants_output(position)) {
      output = Value();
    } else if (!output) {
      unsupported("output {}", position);
    } else {
      require_possible_rank(output.rank());
    }
  }
  return outputs;
}

}  // namespace rabbet::ops
