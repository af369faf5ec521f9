// Elementwise work, reductions, pooling and depthwise convolution: plain loops with vectors along one axis.

#include "base/algorithm.hpp"
#include "schedule/loop/emitters.hpp"
#include "schedule/loop/transposed.hpp"

namespace rabbet::loop {
namespace {

using schedule::Vectorized;

/// A window's last axis is unrolled up to this, so that neighbouring outputs share their loads.
constexpr std::int64_t max_unrolled_taps = 16;
/// In a long sum, an accumulator starts afresh after so many values.
constexpr std::int64_t block_length = 128;

/// The copies of an unrolled body.
using Copies = std::vector<Scope>;
using Totals = std::vector<Variable>;

Copies unrolled(const Copies& copies, const Axis& axis, int count, std::int64_t step) {
  Copies more;
  for (const Scope& scope : copies) {
    for (const int i : count_to(count))
      more.push_back(i == 0 ? scope : scope.shifted(axis.id, axis.index() + i * step));
  }
  return more;
}

Copies with(const Copies& copies, const Axis& axis, Val value) {
  return map_to_vector(copies, [&](const Scope& scope) { return scope.with(axis.id, value); });
}

/// With so few accesses, it costs nothing that their strides are not constants.
bool is_simple(const Stage& stage) {
  return !stage.reduction() && std::ranges::count_if(stage.terms, &schedule::Term::accesses_memory) <= 8;
}

class Nest {
 public:
  Nest(const Stage& stage, const Vectorized& how)
      : stage_(stage),
        how_(how),
        reduction_(stage.reduction()),
        frame_(stage, /*generic=*/how.runs_once || is_simple(stage)),
        builder_(frame_.builder()) {}

  Kernel emit() {
    const std::span<const Axis> rows = stage_.row_axes();
    if (how_.transposes) {
      for_each_run(frame_.scope(), rows, frame_.rows(), [&](const Scope& outer, Range run, Val) {
        builder_.loop(run.begin, run.end, builder_.constant(how_.lanes),
                      [&](Val first) { emit_squares(outer, {first, min(first + how_.lanes, run.end)}); });
      });
    } else if (how_.row_unroll == 1) {
      for_each_point(frame_.scope(), rows, frame_.rows(), [&](const Scope& row, Val) { emit_rows({row}); });
    } else {
      for_each_run(frame_.scope(), rows, frame_.rows(), [&](const Scope& outer, Range run, Val) {
        const Axis& last = rows.back();
        // The last block overlaps the one before it. Only a run that is shorter than a block goes row by row.
        const Val last_block = run.end - how_.row_unroll;
        const Val blocks_end = select(last_block >= run.begin, run.end, run.begin);
        builder_.loop(run.begin, blocks_end, builder_.constant(how_.row_unroll), [&](Val row) {
          emit_rows(unrolled({outer.with(last.id, min(row, last_block))}, last, how_.row_unroll, 1));
        });
        builder_.loop(blocks_end, run.end, [&](Val row) { emit_rows({outer.with(last.id, row)}); });
      });
    }
    return frame_.finish();
  }

 private:
  Range columns(const Scope& scope) {
    const std::int64_t width = std::int64_t{how_.lanes} * how_.vector_unroll;
    const Range columns = frame_.columns();
    return {columns.begin * width, min(columns.end * width, scope.integer(stage_.axes.back().extent))};
  }

  void emit_squares(const Scope& outer, Range rows) {
    const Axis& axis = stage_.axes.back();
    for_each_vector(outer, axis, columns(outer), how_.lanes, [&](const Scope& scope, const Lanes& lanes) {
      for_each_row_of_square(frame_, scope, stage_.row_axes().back(), rows, axis, lanes,
                             [](Terms& terms, Val) { terms.store(); });
    });
  }

  void emit_rows(const Copies& rows) {
    if (std::ssize(stage_.axes) == stage_.row_rank) return emit_points(rows, {});
    for_vectors(rows, stage_.axes.back(), columns(rows.front()),
                [&](const Copies& copies, const Lanes& lanes) { emit_points(copies, lanes); });
  }

  /// Several vectors at a time while that many are left, and then one at a time.
  void for_vectors(const Copies& copies, const Axis& axis, Range range,
                   const std::function<void(const Copies&, const Lanes&)>& body) {
    const std::int64_t width = std::int64_t{how_.lanes} * how_.vector_unroll;
    if (how_.vector_unroll > 1) {
      range = for_whole_steps(range, width, [&](Val start) {
        body(unrolled(with(copies, axis, start), axis, how_.vector_unroll, how_.lanes),
             {axis.id, how_.lanes});
      });
      if (exact_quotient(axis.extent, width)) return;
    }
    for_each_vector(copies.front(), axis, range, how_.lanes, [&](const Scope& scope, const Lanes& lanes) {
      body(with(copies, axis, scope[axis.id]), lanes);
    });
  }

  void emit_points(const Copies& copies, const Lanes& lanes) {
    const std::vector<Val> results = reduction_ ? reduce(copies, lanes) : std::vector<Val>();
    for (const int i : count_to(copies.size())) {
      Terms terms(frame_, copies[i], lanes);
      if (reduction_) terms.set(*reduction_, results[i]);
      terms.store();
      if (how_.is_window) prefetch_last_tap(copies[i], lanes);
    }
  }

  /// The other taps read what earlier windows have fetched.
  void prefetch_last_tap(Scope scope, const Lanes& lanes) {
    for (const Axis& axis : stage_.inner) scope = scope.shifted(axis.id, axis.extent - 1);
    for (const schedule::Term& term : stage_.terms) {
      if (term.bindings.empty() && is_tap(stage_, term)) Terms(frame_, scope, lanes).prefetch(term);
    }
  }

  std::vector<Val> reduce(const Copies& copies, const Lanes& lanes) {
    const Totals totals = fresh_totals(copies.size() * (how_.along_inner ? how_.vector_unroll : 1));
    accumulate(stage_.inner, copies, lanes, totals);
    std::vector<Val> results = map_to_vector(totals, &Variable::get);
    if (!how_.along_inner) return results;
    const Op op = stage_[*reduction_].op;
    if (copies.size() > 1) return map_to_vector(results, [&](Val total) { return fold_lanes(op, total); });
    const auto combine = [&](Val a, Val b) { return apply(op, {a, b}); };
    return {fold_lanes(op, std::accumulate(results.begin() + 1, results.end(), results.front(), combine))};
  }

  Totals fresh_totals(std::size_t count) {
    return map_to_vector(count_to(count),
                         [&](int) { return Variable(identity(builder_, stage_[*reduction_], how_.lanes)); });
  }

  /// Sums a part on its own before it joins the totals, so that no accumulator grows long.
  void in_block(const Totals& totals, const std::function<void(const Totals&)>& body) {
    const Totals part = fresh_totals(totals.size());
    body(part);
    for (const int i : count_to(totals.size())) {
      const Val so_far = totals[i].get();
      totals[i].set(apply(stage_[*reduction_].op, {so_far, part[i].get()}));
    }
  }

  void accumulate(std::span<const Axis> axes, const Copies& copies, const Lanes& lanes,
                  const Totals& totals) {
    if (axes.empty()) return add_point(copies, lanes, totals);
    const Axis& axis = axes.front();
    const Range all{builder_.constant(0), copies.front().integer(axis.extent)};
    if (axes.size() > 1) {
      builder_.loop(all.begin, all.end, [&](Val i) {
        const auto rest = [&](const Totals& into) {
          accumulate(axes.subspan(1), with(copies, axis, i), lanes, into);
        };
        how_.is_window ? rest(totals) : in_block(totals, rest);
      });
    } else if (how_.is_window && axis.extent.constant_term() <= max_unrolled_taps) {
      for (std::int64_t tap = 0; tap < axis.extent.constant_term(); ++tap) {
        add_point(map_to_vector(copies, [&](const Scope& scope) { return scope.shifted(axis.id, tap); }),
                  lanes, totals);
      }
    } else if (how_.is_long) {
      const Val length =
          builder_.constant(block_length * (how_.along_inner ? how_.lanes * how_.vector_unroll : 1));
      builder_.loop(all.begin, all.end, length, [&](Val start) {
        in_block(totals, [&](const Totals& part) {
          add_range(axis, {start, min(start + length, all.end)}, copies, lanes, part);
        });
      });
    } else {
      add_range(axis, all, copies, lanes, totals);
    }
  }

  void add_range(const Axis& axis, Range range, const Copies& copies, const Lanes& lanes,
                 const Totals& totals) {
    if (how_.along_inner) {
      for_vectors(copies, axis, range,
                  [&](const Copies& vectors, const Lanes& inner) { add_point(vectors, inner, totals); });
    } else {
      builder_.loop(range.begin, range.end, [&](Val i) { add_point(with(copies, axis, i), lanes, totals); });
    }
  }

  void add_point(const Copies& copies, const Lanes& lanes, const Totals& totals) {
    for (const int i : count_to(copies.size())) {
      const Val before = totals[i].get();
      const Val after = Terms(frame_, copies[i], lanes).accumulate(*reduction_, before);
      totals[i].set(how_.along_inner && lanes.mask ? select(lanes.mask, after, before) : after);
    }
  }

  const Stage& stage_;
  const Vectorized& how_;
  std::optional<schedule::TermId> reduction_;
  Frame frame_;
  Builder& builder_;
};

}  // namespace

Kernel emit(const Stage& stage, const Vectorized& how) { return Nest(stage, how).emit(); }

}  // namespace rabbet::loop
