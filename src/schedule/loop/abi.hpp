#pragma once

// How the runtime calls generated code.

#include <cstdint>

#include "rabbet/tensor.hpp"

namespace rabbet::loop {

/// The part of a stage that one call of its kernel computes. Neither range is empty.
struct Block {
  std::int64_t row_begin = 0;
  std::int64_t row_end = 0;
  std::int64_t column_begin = 0;
  std::int64_t column_end = 0;
  std::int64_t step = 0;
  std::uint64_t seed = 0;
  std::int64_t failed_check = 0;  ///< Set by the kernel, counting from 1, if it is still 0.
  std::int64_t failed_value = 0;
};

using KernelFunction = std::int64_t (*)(void* const* buffers, const std::int64_t* parameters, Block* block);

/// Returns 0, having filled in the symbols, if the inputs pass.
using GuardFunction = std::int64_t (*)(const Tensor* inputs, std::int64_t* symbols);

}  // namespace rabbet::loop
