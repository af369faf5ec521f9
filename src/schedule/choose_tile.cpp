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
  return sum.dtype == DType::F32 && !sum.pairs() && is_plain_load(left) &&
         stride_along(left.expr, terms.id) == Expr(1) && right.kind == Term::Kind::Load &&
         plan.buffers[right.id].is_constant() && is_float(right.dtype) &&
         exact_quotient(terms.extent, lanes_per_column).value_or(1) != 1;
}

/// A row that goes past its zeros alone loads a vector for each multiply-add, so only a wide panel pays.
std::optional<Tiled> choose_sparse_tile(const Platform& platform, const Stage& stage, TermId reduction,
                                        const Expr& columns) {
  const Term& sum = stage[reduction];
  const Term& left = stage[sum.operands[0]];
  const Axis& terms = stage.inner.back();
  if (sum.summing != ir::Summing::PastZeros || !columns.constant() || !is_plain_load(left) ||
      stride_along(left.expr, terms.id) != Expr(1) || !stage.dependents_of(terms.id)[sum.operands[1]])
    return std::nullopt;
  // A step's terms have a bit each in one word, and its weights stay in the first-level cache.
  constexpr std::array depths{64, 48, 32};
  const auto* depth = std::ranges::find_if(
      depths, [&](int count) { return exact_quotient(terms.extent, count).has_value(); });
  if (depth == depths.end()) return std::nullopt;
  const auto lanes = static_cast<int>(platform.vector_bytes / size_of(sum.dtype));
  const int vectors = std::ranges::min({4, 5, 6, 7, 8}, {}, [&](int count) {
    return static_cast<double>(ceil_div(columns.constant_term(), std::int64_t{lanes} * count)) *
           Tiled::cycles_of_a_lone_term(count);
  });
  return Tiled{.lanes = lanes,
               .vectors = vectors,
               .rows = static_cast<int>(platform.vector_registers - 1) / (vectors + 1),
               .summing = sum.summing,
               .depth = *depth};
}

}  // namespace

Tiled choose_tile(const Strategist& strategist, const Stage& stage, TermId reduction, const Expr& columns) {
  const Platform& platform = strategist.platform;
  if (const auto sparse = choose_sparse_tile(platform, stage, reduction, columns)) return *sparse;
  const Term& sum = stage[reduction];
  const auto tile_of = [&](int vectors, int lanes_per_column) {
    const int for_factors = sum.pairs() ? 2 * vectors + 4 : vectors + 1;
    const auto rows = static_cast<int>((platform.vector_registers - for_factors) / vectors);
    return Tiled{.lanes = static_cast<int>(platform.vector_bytes / size_of(sum.dtype)),
                 .vectors = vectors,
                 .rows = std::min(rows, max_tile_rows),
                 .summing = sum.pairs() ? sum.summing : ir::Summing::Plain,
                 .lanes_per_column = lanes_per_column};
  };
  if (!columns.constant()) return tile_of(2, 1);
  const auto cost_of = [&](const Tiled& tile) {
    const double loads_per_product = 1.0 / tile.rows + 1.0 / tile.vectors;
    // Each row of a panel has some fixed work, and more where lanes are to be folded.
    const double fixed =
        (6 * (tile.lanes_per_column - 1) + 8.0 / tile.vectors) / magnitude(product(extents_of(stage.inner)));
    return static_cast<double>(round_up(columns.constant_term(), tile.panel())) *
           (1 + loads_per_product / 4 + fixed);
  };

  int most_vectors = columns.constant_term() < few_columns ? 5 : 4;
  if (sum.pairs()) most_vectors = 3;  // They use up the right factor faster, so their tiles are taller.
  if (platform.vector_registers <= 16) most_vectors = 2;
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
