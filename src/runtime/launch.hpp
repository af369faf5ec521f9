#pragma once

#include <optional>

#include "runtime/timeline.hpp"

namespace rabbet::runtime {

/// A check that failed in a kernel, or a package's error.
struct Fault {
  std::int32_t node;
  Error error;
  bool redoes = false;  ///< Not an error: the slice is to run again without shortcuts.
};

/// Runs the list in one parallel region, or on the caller alone if the team is busy. Of the checks that fail
/// it returns the earliest.
std::optional<Fault> launch(const LaunchList& list, std::span<std::byte* const> bases, std::uint64_t seed,
                            Timeline::Run* timed = nullptr, StringStore* strings = nullptr);

/// `caller` is any address that tells apart the calls that run at once.
std::uint64_t fresh_seed(const void* caller);

}  // namespace rabbet::runtime
