#include "cli/inputs.hpp"

#include <bit>
#include <random>

#include "base/error.hpp"
#include "cli/npy.hpp"
#include "cli/npz.hpp"
#include "cli/sizes.hpp"

namespace rabbet::cli {
namespace {

/// Floats are uniform in [0, 1], and the same on every run. Integers are 1, the one value that is valid as a
/// token, a mask, a segment, a length and a divisor alike.
Tensor made_up(DType dtype, const Dims& shape, std::size_t seed) {
  Tensor tensor = Tensor::allocate(dtype, shape);
  std::mt19937_64 generator(seed);
  const auto random = [&] { return std::uniform_real_distribution<float>()(generator); };
  const auto fill = [&](auto next) { std::ranges::generate(tensor.elements<decltype(next())>(), next); };
  switch (dtype) {
    case DType::F64: fill([&] { return static_cast<double>(random()); }); break;
    case DType::F32: fill(random); break;
    case DType::F16: fill([&] { return static_cast<_Float16>(random()); }); break;
    case DType::BF16:
      fill([&] { return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(random()) >> 16); });
      break;
    case DType::I64:
    case DType::U64: fill([] { return std::uint64_t{1}; }); break;
    case DType::I32:
    case DType::U32: fill([] { return std::uint32_t{1}; }); break;
    case DType::I16:
    case DType::U16: fill([] { return std::uint16_t{1}; }); break;
    case DType::I8:
    case DType::U8:
    case DType::Bool: fill([] { return std::uint8_t{1}; }); break;
  }
  return tensor;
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

Tensor made_up(const Model& model, const std::string& name, const Dims& shape) {
  const auto input = std::ranges::find(model.inputs(), name, &TensorInfo::name);
  if (input == model.inputs().end()) return {};  // The call reports the name, with those that it expects.
  return made_up(input->dtype.value_or(DType::F32), shape, input - model.inputs().begin());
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

}  // namespace

NamedTensors gather_inputs(const Model& model, const CallArguments& arguments) {
  NamedTensors inputs;
  const auto add = [&](const std::string& name, const Tensor& tensor) {
    if (!inputs.emplace(name, tensor).second) invalid_input("input '{}' is given twice", name);
  };
  for (const std::string& argument : arguments.inputs) {
    if (argument.ends_with(".npz")) {
      for (const auto& [name, tensor] : read_npz(argument)) add(name, tensor);
    } else {
      const auto [name, path] = split_name(model, argument);
      add(name, read_npy(path));
    }
  }
  for (const std::string& argument : arguments.shapes) {
    const auto [name, sizes] = split_name(model, argument);
    const std::optional<Dims> shape = parse_sizes(sizes, 'x');
    if (!shape) invalid_input("the shape of '{}' is '{}'; expected sizes such as 1x128", name, sizes);
    add(name, made_up(model, name, *shape));
  }
  return inputs;
}

void add_fixed_inputs(const Model& model, NamedTensors& inputs) {
  for (const TensorInfo& input : model.inputs()) {
    const std::optional<Dims> shape = fixed_shape(input);
    if (shape && !inputs.contains(input.name)) inputs.emplace(input.name, made_up(model, input.name, *shape));
  }
}

}  // namespace rabbet::cli
