// Runs a model on zeros, once for each size given, which stands for every dynamic dimension:
//
//   run_model model.onnx 4 8 17

#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include "rabbet/rabbet.hpp"

namespace {

rabbet::Tensor zeros(const rabbet::TensorInfo& input, std::int64_t dynamic_size) {
  rabbet::Dims shape;
  for (const rabbet::Dimension& dimension : input.shape.value()) {
    shape.push_back(dimension.size.value_or(dynamic_size));
  }
  rabbet::Tensor tensor = rabbet::Tensor::allocate(input.dtype.value(), shape);
  std::memset(tensor.data, 0, tensor.byte_count());
  return tensor;
}

void run(const rabbet::Model& model, std::int64_t dynamic_size) {
  rabbet::NamedTensors inputs;
  for (const rabbet::TensorInfo& input : model.inputs()) inputs[input.name] = zeros(input, dynamic_size);

  for (const auto& [name, output] : model.run(inputs)) {
    std::cout << name << ": " << rabbet::name_of(output.dtype);
    for (const std::int64_t size : output.shape) std::cout << '[' << size << ']';
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: run_model MODEL SIZE...\n";
    return 2;
  }
  try {
    const rabbet::Model model = rabbet::Model::load(argv[1]);
    for (int index = 2; index < argc; ++index) run(model, std::stoll(argv[index]));
    std::cout << "compiles: " << model.stats().compiles << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
