#pragma once

#include "schedule/loop/frame.hpp"

namespace rabbet::loop {

/// The steps in a part of a product's sum, unless it is a large one.
inline constexpr std::int64_t short_part = 96;

/// The inner axes cut into parts, each of which is some runs of some steps.
struct Parts {
  static constexpr std::int64_t most_runs = 128;

  explicit Parts(Stage& stage);

  /// The offset at the start of the part.
  Expr start_of(const Expr& offset) const {
    return Substitution::of_index(step.id, first_step)(Substitution::of_index(run.id, first_run)(offset));
  }

  std::vector<Axis> axes;
  Axis run;
  Axis step;
  Expr first_run;
  Expr first_step;
  Expr runs;
  Expr steps;
};

}  // namespace rabbet::loop
