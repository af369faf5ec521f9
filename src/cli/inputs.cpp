#include "cli/inputs.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "cli/made_up.hpp"
#include "cli/npy.hpp"
#include "cli/npz.hpp"
#include "cli/sizes.hpp"

namespace rabbet::cli {
namespace {

/// All that the flags give for each input, in order.
template <class T>
using Given = std::map<std::string, std::vector<T>>;

template <class T>
const T& nth_or_last(const std::vector<T>& list, std::size_t n) {
  return list[std::min(n, list.size() - 1)];
}

/// Splits "name=value". The name may be left out if the model has only one input.
std::pair<std::string, std::string> split_name(const Model& model, const std::string& argument) {
  const std::size_t equals = argument.find('=');
  if (equals != std::string::npos) return {argument.substr(0, equals), argument.substr(equals + 1)};
  if (model.inputs().size() != 1)
    invalid_input("the model has {} inputs, so say which one is meant: NAME={}", model.inputs().size(),
                  argument);
  return {model.inputs().front().name, argument};
}

std::optional<Dims> fixed_shape(const TensorInfo& input) {
  if (!input.shape) return std::nullopt;
  Dims shape;
  for (const Dimension& dimension : *input.shape) {
    if (!dimension.size) return std::nullopt;
    shape.push_back(*dimension.size);
  }
  return shape;
}

/// Values without a shape take the one that the model fixes, or else are a list.
Tensor make_input(const Model& model, const std::string& name, std::optional<Dims> shape,
                  const std::optional<std::string>& values) {
  const auto input = std::ranges::find(model.inputs(), name, &TensorInfo::name);
  if (input == model.inputs().end()) return {};  // The call reports the name, with those that it expects.
  if (!values) return made_up(*input->dtype, *shape, input - model.inputs().begin());
  if (!shape) shape = fixed_shape(*input).value_or(Dims{std::ranges::count(*values, ',') + 1});
  try {
    return filled(*input->dtype, *shape, *values);
  } catch (const Error& error) {
    fail(error.kind(), "input '{}': {}", name, error.what());
  }
}

Given<Tensor> gather(const Model& model, const CallArguments& arguments) {
  Given<Tensor> tensors;
  for (const std::string& argument : arguments.inputs) {
    if (argument.ends_with(".npz")) {
      for (const auto& [name, tensor] : read_npz(argument)) tensors[name].push_back(tensor);
    } else {
      const auto [name, path] = split_name(model, argument);
      tensors[name].push_back(read_npy(path));
    }
  }
  Given<std::optional<Dims>> shapes;
  for (const std::string& argument : arguments.shapes) {
    const auto [name, sizes] = split_name(model, argument);
    if (!shapes[name].emplace_back(parse_sizes(sizes, 'x')))
      invalid_input("the shape of '{}' is '{}'; expected sizes such as 1x128", name, sizes);
  }
  Given<std::optional<std::string>> values;
  for (const std::string& argument : arguments.values) {
    const auto [name, numbers] = split_name(model, argument);
    values[name].emplace_back(numbers);
    shapes.try_emplace(name, 1);
  }
  for (const auto& [name, its_shapes] : shapes) {
    const auto& its_values = values.try_emplace(name, 1).first->second;
    for (std::size_t n = 0; n < std::max(its_shapes.size(), its_values.size()); ++n)
      tensors[name].push_back(
          make_input(model, name, nth_or_last(its_shapes, n), nth_or_last(its_values, n)));
  }
  return tensors;
}

}  // namespace

NamedTensors gather_inputs(const Model& model, const CallArguments& arguments) {
  NamedTensors inputs;
  for (const auto& [name, tensors] : gather(model, arguments)) {
    if (tensors.size() > 1) invalid_input("input '{}' is given twice", name);
    inputs.emplace(name, tensors.front());
  }
  return inputs;
}

void add_fixed_inputs(const Model& model, NamedTensors& inputs) {
  for (const TensorInfo& input : model.inputs()) {
    const std::optional<Dims> shape = fixed_shape(input);
    if (shape && !inputs.contains(input.name))
      inputs.emplace(input.name, make_input(model, input.name, shape, std::nullopt));
  }
}

std::vector<Tensor> in_order(const Model& model, const NamedTensors& inputs) {
  return map_to_vector(model.inputs(), [&](const TensorInfo& input) {
    return input.is_optional && !inputs.contains(input.name) ? Tensor::nothing() : inputs.at(input.name);
  });
}

std::vector<NamedTensors> gather_samples(const Model& model, const CallArguments& arguments) {
  const Given<Tensor> given = gather(model, arguments);
  std::vector<NamedTensors> samples(1);
  for (const auto& [name, tensors] : given) samples.resize(std::max(samples.size(), tensors.size()));
  for (std::size_t n = 0; n < samples.size(); ++n) {
    for (const auto& [name, tensors] : given) samples[n].emplace(name, nth_or_last(tensors, n));
    add_fixed_inputs(model, samples[n]);
  }
  return samples;
}

}  // namespace rabbet::cli
