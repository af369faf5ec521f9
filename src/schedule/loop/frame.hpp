#pragma once

// What all kernels are written with: access to their arguments, and the usual loops.

#include "schedule/loop/emit.hpp"
#include "schedule/loop/scope.hpp"

namespace rabbet::loop {

using schedule::Axis;
using schedule::Stage;

struct Range {
  Val begin;
  Val end;
};

/// The axis that vectors run along, and which of their lanes are within it.
struct Lanes {
  int axis = -1;
  int count = 1;
  Val mask;
};

class Frame {
 public:
  /// Symbolic sizes are always parameters. With `generic`, constant ones are too, which lets more stages
  /// share the kernel; it suits those whose inner loop gains nothing from knowing them.
  Frame(const Stage& stage, bool generic);

  const Stage& stage() const { return stage_; }
  Builder& builder() { return builder_; }
  /// The scope outside all loops.
  Scope scope();

  Range rows();
  Range columns();
  Val seed();
  Val buffer(schedule::BufferId id);
  /// Records, unless one has failed before, that a check failed for this value.
  void report(schedule::TermId check, Val value);

  Kernel finish(std::string routine = {});

 private:
  Address field(std::size_t offset);

  const Stage& stage_;
  Builder builder_{3};
  Scope::Provider provider_;
  Kernel kernel_;
};

/// Vectors of which only the lanes below `count` are within the axis.
Lanes lanes_below(const Axis& axis, int lanes, Val count);

/// Binds the axes to the position that has this row-major offset.
Scope at_offset(Scope scope, std::span<const Axis> axes, Val offset);

/// Cuts a range of row-major offsets into runs along the last axis. The body gets the other axes bound, the
/// run's range on the last, and the offset at which the last is 0.
void for_each_run(const Scope& scope, std::span<const Axis> axes, Range offsets,
                  const std::function<void(const Scope&, Range, Val)>& body);

/// Calls the body with all the axes bound, and the offset.
void for_each_point(const Scope& scope, std::span<const Axis> axes, Range offsets,
                    const std::function<void(const Scope&, Val)>& body);

/// Loops over the whole steps that fit in the range, and returns what is left of it.
Range for_whole_steps(Range range, std::int64_t step, const std::function<void(Val)>& body);

/// Loops over a range of the axis, which starts on a whole vector. Only a last, partial vector has a mask.
void for_each_vector(const Scope& scope, const Axis& axis, Range range, int lanes,
                     const std::function<void(const Scope&, const Lanes&)>& body);

}  // namespace rabbet::loop
