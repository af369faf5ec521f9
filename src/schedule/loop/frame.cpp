#include "schedule/loop/frame.hpp"

#include <cstddef>

#include "base/algorithm.hpp"
#include "schedule/loop/abi.hpp"

namespace rabbet::loop {

Frame::Frame(const Stage& stage, bool generic)
    : stage_(stage), provider_([this, generic](const Expr& expr) -> Val {
        if (expr.constant() && (!generic || Interval{-1, 1}.contains(expr.constant_term()))) return {};
        return builder_.load({}, {builder_.argument(1), std::int64_t{8} * intern(kernel_.parameters, expr)});
      }) {}

Address Frame::field(std::size_t offset) { return {builder_.argument(2), static_cast<std::int64_t>(offset)}; }

Scope Frame::scope() {
  const Scope outermost(builder_, provider_);
  return stage_.step ? outermost.with(stage_.step->id, builder_.load({}, field(offsetof(Block, step))))
                     : outermost;
}

Range Frame::rows() {
  if (stage_.rows() == 1) return {builder_.constant(0), builder_.constant(1)};
  return {builder_.load({}, field(offsetof(Block, row_begin))),
          builder_.load({}, field(offsetof(Block, row_end)))};
}

Range Frame::columns() {
  return {builder_.load({}, field(offsetof(Block, column_begin))),
          builder_.load({}, field(offsetof(Block, column_end)))};
}

Val Frame::seed() { return builder_.load({DType::U64}, field(offsetof(Block, seed))); }

Val Frame::buffer(schedule::BufferId id) {
  return builder_.load({}, {builder_.argument(0), std::int64_t{8} * intern(kernel_.buffers, id)});
}

void Frame::report(schedule::TermId check, Val value) {
  const Address failed = field(offsetof(Block, failed_check));
  builder_.when(equal(builder_.load_here({}, failed), 0), [&] {
    builder_.store(failed, builder_.constant(intern(kernel_.checks, check) + 1));
    builder_.store(field(offsetof(Block, failed_value)), value);
  });
}

Kernel Frame::finish(std::string routine) {
  kernel_.function = builder_.finish();
  kernel_.routine = std::move(routine);
  return std::move(kernel_);
}

Lanes lanes_below(const Axis& axis, int lanes, Val count) {
  return {axis.id, lanes, cast(count.builder().iota(lanes), DType::I32) < cast(count, DType::I32)};
}

Scope at_offset(Scope scope, std::span<const Axis> axes, Val offset) {
  for (; axes.size() > 1; axes = axes.first(axes.size() - 1)) {
    const Val extent = scope.integer(axes.back().extent);
    const Val outer = quotient(offset, extent);
    scope = scope.with(axes.back().id, offset - outer * extent);
    offset = outer;
  }
  return axes.empty() ? scope : scope.with(axes.front().id, offset);
}

void for_each_run(const Scope& scope, std::span<const Axis> axes, Range offsets,
                  const std::function<void(const Scope&, Range, Val)>& body) {
  Builder& builder = scope.builder();
  if (axes.size() <= 1) return body(scope, offsets, builder.constant(0));
  const Val length = scope.integer(axes.back().extent);
  builder.loop(quotient(offsets.begin, length), quotient_up(offsets.end, length), [&](Val outer) {
    const Val origin = outer * length;
    body(at_offset(scope, axes.first(axes.size() - 1), outer),
         {max(offsets.begin - origin, 0), min(offsets.end - origin, length)}, origin);
  });
}

void for_each_point(const Scope& scope, std::span<const Axis> axes, Range offsets,
                    const std::function<void(const Scope&, Val)>& body) {
  if (axes.empty()) return body(scope, offsets.begin);
  for_each_run(scope, axes, offsets, [&](const Scope& outer, Range run, Val origin) {
    scope.builder().loop(run.begin, run.end, [&](Val i) { body(outer.with(axes.back().id, i), origin + i); });
  });
}

Range for_whole_steps(Range range, std::int64_t step, const std::function<void(Val)>& body) {
  const Val size = like(range.begin, step);
  const Val stop = range.begin + quotient(range.end - range.begin, size) * size;
  size.builder().loop(range.begin, stop, size, body);
  return {stop, range.end};
}

void for_each_vector(const Scope& scope, const Axis& axis, Range range, int lanes,
                     const std::function<void(const Scope&, const Lanes&)>& body) {
  Builder& builder = scope.builder();
  const auto whole = [&](Val start) { body(scope.with(axis.id, start), {axis.id, lanes}); };
  if (exact_quotient(axis.extent, lanes))
    return builder.loop(range.begin, range.end, builder.constant(lanes), whole);
  if (axis.extent.range().high >= lanes) range = for_whole_steps(range, lanes, whole);
  // It runs once at most. As a loop, it keeps the tail's work from being hoisted out to where there is no
  // tail.
  builder.loop(range.begin, range.end, builder.constant(lanes), [&](Val start) {
    body(scope.with(axis.id, start), lanes_below(axis, lanes, range.end - start));
  });
}

}  // namespace rabbet::loop
