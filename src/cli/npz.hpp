#pragma once

// NumPy's format for named arrays: a zip archive of .npy files, stored or compressed.

#include <filesystem>
#include <string>
#include <vector>

#include "rabbet/tensor.hpp"

namespace rabbet::cli {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

std::vector<NamedTensor> read_npz(const std::filesystem::path& path);
/// Replaces the file whole, or leaves it as it was. The tensors must be dense.
void write_npz(const std::filesystem::path& path, const std::vector<NamedTensor>& tensors);

}  // namespace rabbet::cli
