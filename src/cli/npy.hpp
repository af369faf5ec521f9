#pragma once

// NumPy's format for one array. Two-byte void, which is how NumPy saves ml_dtypes' bfloat16, is bfloat16.

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "rabbet/tensor.hpp"

namespace rabbet::cli {

/// A tensor over `bytes`, which `owner` keeps alive. `label` names them in errors.
Tensor decode_npy(std::string_view bytes, std::shared_ptr<const void> owner, std::string_view label);
/// The tensor must be dense.
std::string encode_npy(const Tensor& tensor);

Tensor read_npy(const std::filesystem::path& path);
/// Replaces the file whole, or leaves it as it was.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace rabbet::cli
