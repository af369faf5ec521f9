#pragma once

// The inner loop of every matrix product and convolution. It is a function of its own, shared by all stages
// with the same tile, because it is most of their code and none of what differs between them.

#include "schedule/loop/builder.hpp"
#include "schedule/stage.hpp"

namespace rabbet::loop {

/// For each row r, sums[r] (+)= the sum over runs and steps of left[r][run][step] * right[run][step][panel].
/// Offsets and strides are in bytes.
struct TileCall {
  Val row_count;
  Val row_addresses;  ///< A table, so that rows may be the pixels of any window.
  Val run_offsets;    ///< Likewise: where in its row each run starts.
  Val left_stride;
  Val right;
  Val right_run_stride;
  Val right_stride;  ///< Positive. For packed weights, the bytes of a panel's row.

  Val runs;
  Val steps;
  Val sums;
  Val adds_to_sums;
  Val ahead;         ///< With a packed right factor: what to prefetch meanwhile,
  Val ahead_stride;  ///< and how far to move on at each step.
};

inline constexpr std::array tile_arguments{
    &TileCall::row_count,    &TileCall::row_addresses, &TileCall::run_offsets,
    &TileCall::left_stride,  &TileCall::right,         &TileCall::right_run_stride,
    &TileCall::right_stride, &TileCall::runs,          &TileCall::steps,
    &TileCall::sums,         &TileCall::adds_to_sums,  &TileCall::ahead,
    &TileCall::ahead_stride};

std::string routine_name(const schedule::Stage& stage);
void call_routine(const schedule::Stage& stage, const TileCall& call);

}  // namespace rabbet::loop
