#pragma once

// Arithmetic on single known elements, with the results that generated code gives.

#include <optional>
#include <span>

#include "ir/op.hpp"
#include "shape/interval.hpp"

namespace rabbet::ir {

/// The number as `dtype` holds it: rounded, wrapped, or truncated and saturated.
Number convert(Number number, DType dtype);

/// The result as `to`, of operands that are `from`. Nothing for the operations that are left to kernels.
std::optional<Number> fold(Op op, DType from, DType to, std::span<const Number> operands);

Number from_bits(std::int64_t bits, DType dtype);
Number element_of(const Tensor& tensor, std::span<const std::int64_t> position);

Number lowest(DType dtype);   ///< Minus infinity for floats.
Number highest(DType dtype);  ///< Infinity for floats.
/// The result of reducing nothing with Add, Mul, Min or Max.
Number identity_of(Op op, DType dtype);

/// The values of an integer or bool dtype that int64 has too.
Interval range_of(DType dtype);

std::string to_string(const Number& number);

}  // namespace rabbet::ir
