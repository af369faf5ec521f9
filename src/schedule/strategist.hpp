#pragma once

// What choose_strategies is made of.

#include "base/platform.hpp"
#include "schedule/extract.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {

/// With fewer columns than this, vectors are better spent along the sum.
inline constexpr std::int64_t min_vector_columns = 4;

/// Adds stages to a plan, each after those that it sets up for itself.
struct Strategist {
  void place(Stage stage) const;

  /// Has the term computed by a stage of its own. See `extract`.
  void move_out(Stage& stage, TermId term, std::vector<Axis> outer,
                const std::optional<Panels>& panels = {}) const;
  /// Makes weights of the arithmetic on constants, and of the constants that vectors could not load directly.
  void move_out_constants(Stage& stage, const std::vector<Axis>& order, int vector_axis,
                          std::optional<TermId> done) const;

  Plan& plan;
  const Platform& platform;
};

/// Makes the stage Tiled, if it is a sum of products that suits that.
bool tile_product(Stage& stage, const Strategist& strategist);
/// The widest tile that wastes little on padding.
Tiled choose_tile(const Strategist& strategist, const Stage& stage, TermId reduction, const Expr& columns);
void vectorize(Stage& stage, const Strategist& strategist);

/// The offset of the load that moves most data into a term.
Expr main_offset(const Stage& stage, TermId id);

inline bool is_plain_load(const Term& term) {
  return term.kind == Term::Kind::Load && term.valid == 1 && term.bindings.empty() && is_affine(term.expr);
}

inline TermId beneath_cast(const Stage& stage, TermId id) {
  return stage[id].kind == Term::Kind::Apply && stage[id].op == ir::Op::Cast ? stage[id].operands[0] : id;
}

inline bool is_short(const Axis& axis, std::int64_t limit) {
  return axis.extent.constant().value_or(limit) < limit;
}

}  // namespace rabbet::schedule
