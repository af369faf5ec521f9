#include "base/error.hpp"
#include "base/tensor.hpp"
#include "cli/commands.hpp"
#include "cli/npy.hpp"
#include "cli/npz.hpp"

namespace rabbet::cli {

void run(const RunArguments& arguments) {
  const std::string& file = arguments.output;
  if (!file.empty() && !file.ends_with(".npy") && !file.ends_with(".npz"))
    invalid_input("--output is '{}'; expected a name that ends in .npz or .npy", file);
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  if (file.ends_with(".npy") && model.outputs().size() != 1)
    invalid_input("the model has {} outputs, and {} can hold only one; use an .npz file",
                  model.outputs().size(), file);

  const NamedTensors inputs = gather_inputs(model, arguments.call);
  const NamedTensors results = model.run(inputs);
  std::vector<NamedTensor> outputs;
  for (const TensorInfo& output : model.outputs())
    outputs.push_back({.name = output.name, .tensor = results.at(output.name)});

  if (file.ends_with(".npy")) write_npy(file, outputs.front().tensor);
  if (file.ends_with(".npz")) write_npz(file, outputs);
  for (const auto& [name, tensor] : outputs)
    fmt::print("{}: {} {}\n", name, name_of(tensor.dtype), to_string(tensor.shape));
}

}  // namespace rabbet::cli
