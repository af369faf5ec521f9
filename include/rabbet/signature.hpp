#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rabbet/tensor.hpp"

namespace rabbet {

struct Dimension {
  std::optional<std::int64_t> size;  ///< Absent where the size may change from call to call.
  std::string name;                  ///< A hint only: two dimensions of one name may differ.
};

/// An input or output, as the model declares it.
struct TensorInfo {
  std::string name;
  std::optional<DType> dtype;                   ///< Always present for a model's inputs.
  std::optional<std::vector<Dimension>> shape;  ///< Absent where even the rank is open.
  bool is_sequence = false;                     ///< Then the dtype and the shape are those of each item.
  bool is_optional = false;                     ///< It may be Tensor::nothing().
};

}  // namespace rabbet
