// What a tiled product computes from its sums, while they are in the first-level cache.

#include "base/algorithm.hpp"
#include "schedule/loop/panels.hpp"
#include "schedule/loop/terms.hpp"
#include "shape/analysis.hpp"

namespace rabbet::loop {
namespace {

using schedule::Term;

/// A row of the tile, and the address of its sums.
struct Row {
  Scope scope;
  Val sums;
};

class Epilogue {
 public:
  Epilogue(Frame& frame, const Panel& panel)
      : frame_(frame),
        stage_(frame.stage()),
        builder_(frame.builder()),
        panel_(panel),
        tile_(std::get<schedule::Tiled>(stage_.strategy)),
        reduction_(*stage_.reduction()),
        size_(size_of(stage_[reduction_].dtype)) {}

  void emit(const Scope& scope, const RowTable& table, Range rows, Val sums) {
    const auto row_at = [&](Val row) {
      return Row{table.at(scope, row), sums + (row - rows.begin) * (tile_.sums_stride() * size_)};
    };
    const std::int64_t width = std::min(panel_.all_columns.constant().value_or(tile_.panel()), tile_.panel());
    // Where only the last panel is narrower, unrolling does not pay for a second copy of the code.
    if (width == tile_.panel() && !exact_quotient(panel_.all_columns, width))
      return builder_.loop(rows.begin, rows.end, [&](Val row) { emit_loop(row_at(row)); });
    const int together = rows_together();
    builder_.loop(rows.begin, rows.end, builder_.constant(together), [&](Val first) {
      // Past the end, the last row is done again.
      const auto nth = [&](int i) { return row_at(i == 0 ? first : min(first + i, rows.end - 1)); };
      emit_unrolled(map_to_vector(count_to(together), nth), width);
    });
  }

 private:
  /// A long epilogue waits for its own results, unless it has enough vectors in flight.
  int rows_together() const {
    constexpr int long_one = 16;
    int length = 0;
    for (const Term& term : std::span(stage_.terms).subspan(reduction_)) {
      if (term.kind != Term::Kind::Apply && term.kind != Term::Kind::MultiplyAdd) continue;
      length += contains(std::array{Op::Exp, Op::Tanh, Op::Erf}, term.op) ? long_one : 1;
    }
    return length < long_one ? 1 : std::clamp(6 / tile_.vectors, 1, 4);
  }

  Terms terms_at(const Scope& point, const Lanes& lanes, Address sums) {
    Terms terms(frame_, point, lanes);
    terms.set(reduction_, builder_.load_here({stage_[reduction_].dtype, tile_.lanes}, sums));
    return terms;
  }

  void emit_loop(const Row& row) {
    const Axis columns = panel_.columns();
    for_each_vector(row.scope, {columns.id, panel_.all_columns},
                    {builder_.constant(0), row.scope.integer(columns.extent)}, tile_.lanes,
                    [&](const Scope& point, const Lanes& lanes) {
                      terms_at(point, lanes, {row.sums + point[columns.id] * size_}).store();
                    });
  }

  /// The vectors take turns, so that they hide each other's latency.
  void emit_unrolled(const std::vector<Row>& rows, std::int64_t width) {
    const Axis& lane = panel_.lane;
    std::vector<Terms> vectors;
    for (const Row& row : rows) {
      const Scope start = row.scope.with(lane.id, builder_.constant(0));
      for (std::int64_t first = 0; first < width; first += tile_.lanes) {
        const Lanes lanes = first + tile_.lanes <= width
                                ? Lanes{lane.id, tile_.lanes}
                                : lanes_below(lane, tile_.lanes, builder_.constant(width - first));
        vectors.push_back(
            terms_at(start.shifted(lane.id, lane.index() + first), lanes, {row.sums, first * size_}));
      }
    }
    for (auto id = reduction_ + 1; id < std::ssize(stage_.terms); ++id) {
      for (Terms& terms : vectors) terms[id];
    }
  }

  Frame& frame_;
  const Stage& stage_;
  Builder& builder_;
  const Panel& panel_;
  const schedule::Tiled& tile_;
  schedule::TermId reduction_;
  std::int64_t size_;
};

}  // namespace

void emit_epilogue(Frame& frame, const Scope& scope, const Panel& panel, const RowTable& table, Range rows,
                   Val sums) {
  Epilogue(frame, panel).emit(scope, table, rows, sums);
}

}  // namespace rabbet::loop
