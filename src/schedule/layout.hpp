#pragma once

#include "ir/program.hpp"

namespace rabbet::schedule {

/// A tensor's axes as they lie in memory, outermost first.
using Layout = std::vector<int>;

/// A layout for each node, should it be stored. A product wants the axes of its weights innermost, where its
/// vectors run, and what is computed from it follows. So a convolutional network becomes channels-last, and a
/// transpose moves nothing. Inputs, outputs and constants are row-major.
std::vector<Layout> choose_layouts(const ir::Program& program);

}  // namespace rabbet::schedule
