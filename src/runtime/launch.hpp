#pragma once

#include <optional>

#include "runtime/launch_list.hpp"

namespace rabbet::runtime {

/// A check that failed in a kernel.
struct Fault {
  const Check* check;
  std::int64_t value;
  std::int64_t detail;
};

/// Runs the list in one parallel region, or on the caller alone if the team is busy. Of the checks that fail
/// it returns the earliest.
std::optional<Fault> launch(const LaunchList& list, std::span<std::byte* const> bases, std::uint64_t seed);

}  // namespace rabbet::runtime
