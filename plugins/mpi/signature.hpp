#pragma once

// What ranks must agree on, as a number and in words.

#include <cstdint>
#include <span>
#include <string>

#include "rabbet/executor.h"

namespace rabbet::mpi {

inline std::span<const std::int64_t> values_of(const RabbetIntList& list) {
  return {list.values, list.count};
}

inline bool is_point_to_point(const RabbetCollective& collective) {
  return collective.kind == RABBET_SEND || collective.kind == RABBET_RECEIVE;
}

/// A step of a hash. All the bits of both arguments reach both halves of the result.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  hash = (hash ^ value) * odd;
  return (hash ^ (hash >> 32)) * odd + 1;
}

std::uint64_t mix(std::uint64_t hash, std::span<const std::int64_t> values);

/// Equal for a send and its receive.
std::uint64_t signature_of(const RabbetCollective& collective);

/// Such as "AllReduce (sum) of float32 [2, 3]".
std::string describe(const RabbetCollective& collective);

}  // namespace rabbet::mpi
