#pragma once

// Changes to a stage's loops that leave what it computes alone.

#include "schedule/stage.hpp"

namespace rabbet::schedule {

std::vector<Axis> joined(std::vector<Axis> first, std::span<const Axis> second);

/// Where an index is divided by a factor of its extent, as after a reshape, makes two loops of its one. That
/// turns the division and the remainder into plain indices.
void split_divided_axes(Stage& stage);

/// Makes one loop of two neighbours where every expression allows it. The last axis stays apart if it is a
/// multiple of `whole_row`: it fills its vectors already, and rows are what lets stages run in a chain.
void merge_axes(Stage& stage, std::int64_t whole_row);

/// As far as every expression allows; or the leader's offset alone, and then the others get divisions.
void merge_inner_axes(Stage& stage, std::optional<TermId> leader = {});

/// The loads that vectors along one axis would have to gather, and that are dense along the other.
std::vector<TermId> loads_across(const Stage& stage, const Axis& dense, const Axis& vectors);

/// The stride along an axis, if it is so small that loads of whole vectors cover it.
std::optional<int> spacing_along(const Expr& offset, int axis_id);

/// By falling stride in `offset`.
void sort_by_stride(std::vector<Axis>& axes, const Expr& offset);

/// Gives the indices the ids 0, 1, ..., so that equal stages look equal.
void renumber_axes(Stage& stage);

}  // namespace rabbet::schedule
