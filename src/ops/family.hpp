#pragma once

// What a file of operators starts from: the primitives, and the table by which the registry knows it.

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "ir/compute.hpp"
#include "ir/elementwise.hpp"
#include "ir/number.hpp"
#include "ir/views.hpp"
#include "ops/arguments.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ops {

using ir::Op;

inline constexpr std::string_view microsoft = "com.microsoft";

struct Operator {
  std::string_view name;
  std::int64_t since;  ///< The oldest opset that `lower` is right for.
  /// Outputs that the node does not have are dropped, and cost nothing.
  std::variant<Value (*)(Operation&), Values (*)(Operation&)> lower;
  std::string_view domain;
};

using Family = std::span<const Operator>;

Family activation_operators();
Family arithmetic_operators();
Family attention_operators();
Family cast_operators();
Family container_operators();
Family convolution_operators();
Family einsum_operators();
Family fused_attention_operators();
Family generator_operators();
Family gguf_operators();
Family indexing_operators();
Family layout_operators();
Family linear_quantization_operators();
Family loss_operators();
Family normalization_operators();
Family packing_operators();
Family pooling_operators();
Family product_operators();
Family quantization_operators();
Family random_operators();
Family recurrent_operators();
Family reduction_operators();
Family resize_operators();
Family rotary_operators();
Family sampling_operators();
Family signal_operators();
Family slicing_operators();
Family stateful_operators();

}  // namespace rabbet::ops
