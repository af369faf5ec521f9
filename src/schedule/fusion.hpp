#pragma once

#include "ir/program.hpp"

namespace rabbet::schedule {

/// Decides, for each node, whether it is stored in memory. Every other node is computed inside the stages of
/// those that use it. A node is stored when that saves computing it several times, and a stage holds at most
/// one reduction, so elementwise work ends up in the epilogue of the product or reduction before it.
std::vector<bool> choose_stored_nodes(const ir::Program& program);

}  // namespace rabbet::schedule
