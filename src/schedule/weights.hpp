#pragma once

// What follows from constants alone is computed once, by generated kernels like any other, and kept as
// weights.

#include "schedule/stage.hpp"

namespace rabbet::schedule {

/// For each term, whether it is the same in every call.
std::vector<bool> find_constant_terms(const Plan& plan, const Stage& stage);

/// Marks as weights the temporaries that only constant stages write. Each stage is looked at once.
void mark_weights(Plan& plan);

/// Moves the stages that write weights to `plan.setup`, and gives each weight a key from its sources and the
/// way it is made, by which other variants find it.
void separate_setup(Plan& plan);

}  // namespace rabbet::schedule
