#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "rabbet/executor.h"

namespace rabbet::mpi {

/// Throws MPI's reason unless the call succeeded.
void check(int code);

/// Ranks that run collectives together, and make sure that they all run the same one.
///
/// MPI does not check that, and comparing before each would double the time of a small one. So the members
/// predict each collective from the last few. They have seen the same ones, so they predict the same: those
/// whose collective is the predicted one agree without a word. The others meet and compare. If only some come
/// to that meeting, then the ranks do disagree, and the wait ends at the time-out.
class Group {
 public:
  /// All the members make it at the same point.
  Group(MPI_Comm world, std::span<const std::int64_t> members);

  MPI_Comm communicator() const { return data_; }

  /// Throws, in all the members, if they are found to differ. `failures` counts this rank's failed calls.
  void agree_on(const RabbetCollective& collective, std::uint64_t signature, std::uint64_t failures);

 private:
  struct Claim {
    bool operator==(const Claim&) const = default;

    std::uint64_t signature;
    std::uint64_t failures;
    std::uint64_t done;  ///< A root may be ahead of those that it has sent to.
  };

  template <class T>
  std::vector<T> gather(const T& own) const;
  void compare(const RabbetCollective& collective, const Claim& own) const;

  std::vector<int> members_;
  MPI_Comm data_ = MPI_COMM_NULL;
  MPI_Comm meetings_ = MPI_COMM_NULL;
  std::uint64_t done_ = 0;
  std::uint64_t history_ = 0;
  std::array<std::uint64_t, 4096> predictions_{};  ///< By the history's hash.
};

}  // namespace rabbet::mpi
