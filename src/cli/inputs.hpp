#pragma once

// What every subcommand that calls a model is told: the model, and where its inputs come from.

#include <string>
#include <vector>

#include "rabbet/rabbet.hpp"

namespace rabbet::cli {

struct CallArguments {
  std::string model;
  Options options;
  std::vector<std::string> inputs;  ///< Each "in.npz", "x=x.npy", or "x.npy" for a model's only input.
  std::vector<std::string> shapes;  ///< Each like "x=1x128".
  std::vector<std::string> values;  ///< Each like "sr=16000" or "scales=0.6,1,0.8".
};

/// Reads the files, and makes up the other tensors. Whether they suit the model is for it to say.
NamedTensors gather_inputs(const Model& model, const CallArguments& arguments);

/// Makes up each missing input whose shape the model fixes.
void add_fixed_inputs(const Model& model, NamedTensors& inputs);

/// For inputs that the model has accepted.
std::vector<Tensor> in_order(const Model& model, const NamedTensors& inputs);

/// The inputs of several calls. Call n takes the n-th tensor that is given for each input, or else the last.
std::vector<NamedTensors> gather_samples(const Model& model, const CallArguments& arguments);

}  // namespace rabbet::cli
