#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Has a product that follows a ReLU leave out the terms that are zero: about half of them in a convolutional
/// network, and over nine tenths in a transformer's feed-forward layer. With finite weights that changes no
/// result. Where the rows are few, the weights of those terms are not even read.
ir::Program skip_zeros(const ir::Program& program, Assumptions& assumptions);

/// Whether the pass would take this contraction.
bool may_skip_zeros(ir::Value product);

}  // namespace rabbet::passes
