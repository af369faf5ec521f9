#pragma once

// Changes to a stage's loops that leave what it computes alone.

#include "schedule/stage.hpp"

namespace rabbet::schedule {

/// Where an index is divided by a factor of its extent, as after a reshape, makes two loops of its one. That
/// turns the division and the remainder into plain indices.
void split_divided_axes(Stage& stage);

/// Makes one loop of two neighbours where every expression allows it. The last axis stays apart if it is a
/// multiple of `whole_row`: it fills its vectors already, and rows are what lets stages run in a chain.
void merge_axes(Stage& stage, std::int64_t whole_row);

/// Sorts the inner axes by falling stride in `offset`.
void sort_inner_axes(Stage& stage, const Expr& offset);

/// Gives the indices the ids 0, 1, ..., so that equal stages look equal.
void renumber_axes(Stage& stage);

}  // namespace rabbet::schedule
