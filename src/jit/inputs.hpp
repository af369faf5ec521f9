#pragma once

// A slice's inputs as symbolic tensors.

#include "ir/builder.hpp"
#include "jit/resume_point.hpp"

namespace rabbet::jit {

/// Requires the dtype, the rank and the fixed sizes that the model declares for an input.
void require_as_declared(Assumptions& assumptions, int input, const TensorInfo& declared);

/// A guard does not look into a sequence, so this is checked in every call. An item may have any shape.
void require_items_as_declared(const Tensor& sequence, const TensorInfo& declared);

/// Each size is a symbol, unless it is fixed, and so is each stride.
ir::Value make_input(ir::Builder& builder, int input, const Fixed& fixed);

/// Dense inputs and strided ones get different variants, if a kernel reads them.
void guard_strides(ir::Program& program, Assumptions& assumptions, std::span<const std::string> names);

/// What a later slice may fix of the value.
Fixed fixed_part_of(ir::Value value);

}  // namespace rabbet::jit
