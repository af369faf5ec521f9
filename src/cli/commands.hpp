#pragma once

// The subcommands, one file each. Only main.cpp knows their flags, since CLI11 is slow to compile.

#include <string>

#include "cli/inputs.hpp"

namespace rabbet::cli {

struct RunArguments {
  CallArguments call;
  std::string output;  ///< An .npz or .npy file, or empty.
};

/// Calls a model once, lists its outputs, and saves them.
void run(const RunArguments& arguments);

struct BenchArguments {
  CallArguments call;
  double seconds = 1;
  bool json = false;
};

/// Times the load, the first call and steady calls.
void bench(const BenchArguments& arguments);

}  // namespace rabbet::cli
