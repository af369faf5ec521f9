#include "base/error.hpp"
#include "base/tensor.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/npy.hpp"
#include "cli/npz.hpp"

namespace rabbet::cli {
namespace {

std::string for_rank(std::string name, int rank) {
  return replace_all(std::move(name), "{rank}", std::to_string(rank));
}

}  // namespace

void run(const RunArguments& arguments) {
  std::string file = arguments.output;
  if (!file.empty() && !file.ends_with(".npy") && !file.ends_with(".npz"))
    invalid_input("--output is '{}'; expected a name that ends in .npz or .npy", file);
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  if (file.ends_with(".npy") && model.outputs().size() != 1)
    invalid_input("the model has {} outputs, and {} can hold only one; use an .npz file",
                  model.outputs().size(), file);

  CallArguments call = arguments.call;
  for (std::string& input : call.inputs) input = for_rank(input, model.rank());
  const NamedTensors results = model.run(gather_inputs(model, call));
  file = for_rank(file, model.rank());
  if (model.rank() != 0 && file == arguments.output) return;

  std::vector<NamedTensor> outputs;
  for (const TensorInfo& output : model.outputs())
    outputs.push_back({.name = output.name, .tensor = results.at(output.name)});

  if (file.ends_with(".npy")) write_npy(file, outputs.front().tensor);
  if (file.ends_with(".npz")) write_npz(file, outputs);
  for (const auto& [name, tensor] : outputs)
    fmt::print("{}: {} {}\n", name, name_of(tensor.dtype), to_string(tensor.shape));
}

}  // namespace rabbet::cli
