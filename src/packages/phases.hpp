#pragma once

// Running a package's parse and tiling functions, for a model and for the test bench alike.

#include "packages/implementation.hpp"
#include "packages/views.hpp"

namespace rabbet::packages {

/// The compile info, which is empty for an operator that has no parse function.
tiling::Bytes run_parse(const Implementation& tiler, const tiling::ParseContext& context);

/// `call` is a view of the context.
tiling::Result run_tiling(const Implementation& tiler, const tiling::Context& context, const CallView& call,
                          const tiling::Bytes& compile_info);

}  // namespace rabbet::packages
