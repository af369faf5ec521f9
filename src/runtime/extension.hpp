#pragma once

// An output that is an input with more rows after it, as a KV cache is. The kernels write only the new rows.
// Once such an output comes back as the input, its successors get room to grow, and share one buffer. Rows
// are only ever added past the buffer's high-water mark, so no tensor that anyone holds changes.

#include <span>

#include "rabbet/tensor.hpp"

namespace rabbet::runtime {

struct Extension {
  int output = 0;
  int input = 0;
  int axis = 0;
};

/// Whether the tensor starts where an extended output does that is still alive.
bool is_extended(const Tensor& tensor);
/// Whether it is an output whose elements others may have too.
bool is_shared(const Tensor& output);

/// The buffers of a call's extended outputs have a multiple of this many rows. With 1 they are dense, and not
/// shared.
std::int64_t choose_row_step(std::span<const Extension> extensions, std::span<const Tensor> inputs);

/// Memory for an output of this shape: that of `past` if the new rows are free there, and else its own.
Tensor make_room(const Tensor& past, const Dims& shape, int axis, std::int64_t row_step);

/// Puts `past` at the start of the output, unless it is there.
void copy_past(const Tensor& past, Tensor output);

}  // namespace rabbet::runtime
