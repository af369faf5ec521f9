#pragma once

// Moving a term out of a stage, into a stage and a buffer of its own. This is how weights are packed, how
// arithmetic on constants comes to be done once, and how a product gets factors that it can stream through.

#include "schedule/stage.hpp"

namespace rabbet::schedule {

/// The axes that the term depends on, in the order of the loops.
std::vector<Axis> axes_of(const Stage& stage, TermId term, std::span<const Axis> candidates);

/// Columns are cut into panels of `width`, and a panel is stored whole: [outer..., panel, depth..., width,
/// word].
struct Panels {
  std::vector<Axis> depth;
  Axis columns;
  std::int64_t width = 1;
  std::optional<Axis> word;  ///< The terms of the sum that one instruction takes.
};

/// Turns the term into a load from a new buffer, laid out along `outer` and then in `panels`, and returns the
/// stage that fills the buffer. Between them they must hold each axis that the term depends on. A reduction
/// takes the inner axes along.
Stage extract(Plan& plan, Stage& stage, TermId term, std::vector<Axis> outer,
              const std::optional<Panels>& panels = {});

}  // namespace rabbet::schedule
