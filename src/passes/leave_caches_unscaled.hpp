#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// PyTorch's exporter scales both the queries and the keys of attention, which for a KV cache is a copy of
/// all of it at every token. This moves the keys' scale to the queries, so that the product reads the cache
/// itself.
ir::Program leave_caches_unscaled(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
