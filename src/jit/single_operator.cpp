#include "jit/single_operator.hpp"

#include "base/algorithm.hpp"
#include "base/tensor.hpp"
#include "graph/editing.hpp"
#include "graph/rewrites.hpp"
#include "jit/host_operators.hpp"
#include "ops/registry.hpp"

namespace rabbet::jit {
namespace {

constexpr std::int64_t max_outputs = 1 << 16;

/// ONNX has neither bools nor doubles among its attributes.
graph::Attribute in_onnx(const std::string& name, const Attribute& attribute) {
  using Ints = std::vector<std::int64_t>;
  using Result = graph::Attribute;
  return std::visit(
      Overloaded{
          [](const auto& value) -> Result { return value; },
          [](bool value) -> Result { return std::int64_t{value}; },
          [](double value) -> Result { return static_cast<float>(value); },
          [](const std::vector<bool>& list) -> Result { return Ints(list.begin(), list.end()); },
          [](const std::vector<double>& list) -> Result {
            return std::vector<float>(list.begin(), list.end());
          },
          [](const Tensor& tensor) -> Result { return dense_copy(tensor); },
          [&](const std::vector<Ints>&) -> Result {
            unsupported("lists of lists in the attribute '{}'", name);
          },
      },
      attribute);
}

}  // namespace

graph::Node node_for(std::string_view name, const Attributes& attributes, std::int64_t output_count) {
  graph::Node node = ops::node_for(name);
  if (output_count < 1 || output_count > max_outputs)
    invalid_input("expected 1 to {} outputs, not {}", max_outputs, output_count);
  if (is_if(node) || runs_on_host(node))
    unsupported("{} outside a model, since it has a subgraph or a sequence", name);
  if (graph::is_expanded(node)) unsupported("{} outside a model, since it runs as several nodes", name);
  for (const auto& [key, value] : attributes) node.attributes[key] = in_onnx(key, value);
  return node;
}

graph::Model model_of(graph::Node node, const std::vector<bool>& given, std::int64_t output_count) {
  graph::Model model{.label = "the call", .node_count = 1};
  const auto add_to = [&](std::vector<graph::ValueId>& list, const std::string& name) {
    return list.emplace_back(add_value(model, name));
  };
  for (const int i : count_to(given.size()))
    node.inputs.push_back(given[i] ? add_to(model.main.inputs, fmt::format("input {}", i)) : graph::absent);
  for (const int i : count_to(output_count))
    node.outputs.push_back(add_to(model.main.outputs, fmt::format("output {}", i)));
  model.main.nodes.push_back(std::move(node));
  return model;
}

OperatorCode::OperatorCode(graph::Model model, Settings settings)
    : settings_(std::move(settings)), graph_(std::move(model)) {}

std::shared_ptr<const CompiledSlice> OperatorCode::slice_for(const ResumePoint& point,
                                                             std::span<const Fixed> fixed,
                                                             std::span<const Tensor> inputs,
                                                             std::vector<std::int64_t>& symbols) {
  const Digest key = key_of(point);
  const std::scoped_lock lock(mutex_);
  auto found = std::ranges::find_if(recent_, [&](const Entry& entry) {
    return entry.point == key && entry.slice->accepts(inputs, symbols);
  });
  if (found == recent_.end()) {
    Entry entry{key, Compiler(graph_, settings_, weights_).compile(point, fixed, inputs)};
    ensure(entry.slice->accepts(inputs, symbols), "a new guard refuses the call that it was traced on");
    if (std::ssize(recent_) == settings_.options.max_variants) recent_.pop_back();
    found = recent_.insert(recent_.end(), std::move(entry));
  }
  std::rotate(recent_.begin(), found, found + 1);
  return recent_.front().slice;
}

SingleOperator::SingleOperator(std::string_view name, const Attributes& attributes,
                               const OperatorOptions& options)
    : node_(node_for(name, attributes, options.outputs)),
      output_count_(options.outputs),
      settings_({.threads = options.threads, .cache_dir = ""}) {
  node_.opset = options.opset.value_or(node_.opset);
  code_for({});  // Fails now if there is no such operator.
}

std::shared_ptr<OperatorCode> SingleOperator::code_for(const OperatorInputs& inputs) const {
  const std::vector<bool> given = map_to_vector(inputs, [](const auto& input) { return input.has_value(); });
  return code_.get(std::string(given.begin(), given.end()), [&] {
    return std::make_shared<OperatorCode>(model_of(node_, given, output_count_), settings_);
  });
}

}  // namespace rabbet::jit
