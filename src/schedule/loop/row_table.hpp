#pragma once

#include "schedule/loop/frame.hpp"

namespace rabbet::loop {

/// What a product works out once for each row of a block, and looks up for every panel: the address of the
/// row's left factor, and what its epilogue needs of its position.
class RowTable {
 public:
  /// Has the epilogue's offsets take their row's share from the table.
  RowTable(Stage& stage, std::span<const Axis> axes, Builder& builder, std::int64_t capacity);

  void fill(Val row, const Scope& position, Val left_address) const;

  /// Of the row's left address, which those of the next rows follow.
  Val entry(Val row) const { return start_ + row * 8; }
  /// The scope with all that depends on the row bound.
  Scope at(Scope scope, Val row) const;

 private:
  /// An index, and its value in terms of the row's axes.
  using Fact = std::pair<int, Expr>;

  Address place_of(int fact, Val row) const { return {entry(row), 8 * capacity_ * (1 + fact)}; }

  std::int64_t capacity_;
  std::vector<Fact> facts_;
  Val start_;
};

}  // namespace rabbet::loop
