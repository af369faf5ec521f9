#pragma once

// Facts about each node of a program, indexed by its id.

#include "ir/program.hpp"

namespace rabbet::ir {

/// How many distinct nodes read it. Being an output counts as one more.
std::vector<int> count_users(const Program& program);

/// Whether it follows from the model's constants alone, without inputs or sizes.
std::vector<bool> find_constants(const Program& program);

/// The step index of the sequential loop in which it changes from step to step, or else 0.
std::vector<Expr> find_steps(const Program& program);

}  // namespace rabbet::ir
