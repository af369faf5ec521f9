// The shape of a product's register tile.

#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "schedule/strategist.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

/// Each row of a tile needs a general register for its address.
constexpr int max_tile_rows = 8;
/// With more, padding wastes less than narrow panels would.
constexpr std::int64_t few_columns = 100;

/// Whether a tile may give each column so many lanes.
bool may_share(const Plan& plan, const Stage& stage, TermId reduction, int lanes_per_column) {
  const Term& sum = stage[reduction];
  const Term& left = stage[sum.operands[0]];
  const Term& right = stage[beneath_cast(stage, beneath_cast(stage, sum.operands[1]))];
  const Axis& terms = stage.inner.back();
  return sum.dtype == DType::F32 && !sum.pairs && is_plain_load(left) &&
         stride_along(left.expr, terms.id) == Expr(1) && right.kind == Term::Kind::Load &&
         plan.buffers[right.id].is_constant() && is_float(right.dtype) &&
         exact_quotient(terms.extent, lanes_per_column).value_or(1) != 1;
}

}  // namespace

Tiled choose_tile(const Strategist& strategist, const Stage& stage, TermId reduction, const Expr& columns) {
  const Platform& platform = strategist.platform;
  const Term& sum = stage[reduction];
  const auto tile_of = [&](int vectors, int lanes_per_column) {
    const int for_factors = sum.pairs ? 2 * vectors + 4 : vectors + 1;
    const auto rows = static_cast<int>((platform.vector_registers - for_factors) / vectors);
    return Tiled{.lanes = static_cast<int>(platform.vector_bytes / size_of(sum.dtype)),
                 .vectors = vectors,
                 .rows = std::min(rows, max_tile_rows),
                 .lanes_per_column = lanes_per_column};
  };
  if (!columns.constant()) return tile_of(2, 1);
  const auto cost_of = [&](const Tiled& tile) {
    const double loads_per_product = 1.0 / tile.rows + 1.0 / tile.vectors;
    const double folding = 6 * (tile.lanes_per_column - 1) / magnitude(product(extents_of(stage.inner)));
    return static_cast<double>(round_up(columns.constant_term(), tile.panel())) *
           (1 + loads_per_product / 4 + folding);
  };
  // Pairs use up the right factor faster, so their tiles are taller.
  const int most_vectors = platform.vector_registers <= 16 ? 2 : 4 - static_cast<int>(sum.pairs);
  Tiled best = tile_of(most_vectors, 1);
  for (int shared = 1;
       shared < best.lanes && (shared == 1 || may_share(strategist.plan, stage, reduction, shared));
       shared *= 2) {
    for (int vectors = most_vectors; vectors >= 1; --vectors) {
      const Tiled tile = tile_of(vectors, shared);
      const bool fits =
          shared == 1 || (columns.constant_term() < few_columns && exact_quotient(columns, tile.panel()));
      if (fits && cost_of(tile) < cost_of(best)) best = tile;
    }
  }
  return best;
}

}  // namespace rabbet::schedule
