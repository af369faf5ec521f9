#pragma once

#include <atomic>
#include <map>

#include "group.hpp"
#include "mailbox.hpp"
#include "watchdog.hpp"

namespace rabbet::mpi {

/// This process's part in the MPI job. MPI cannot start twice, and ranks drop their models at different
/// moments, so it lasts until the process ends.
class Job {
 public:
  /// The first call waits for all the ranks. It starts MPI, unless the program or mpi4py has.
  static Job& join(std::chrono::duration<double> timeout);

  int rank() const { return rank_; }
  int rank_count() const { return rank_count_; }
  Watchdog& watchdog() { return watchdog_; }

  /// Made when it is first asked for, which all its members must do together.
  Group& group(std::span<const std::int64_t> members);

  Mailbox& mailbox() { return *mailbox_; }

  /// Around a call of a model.
  void enter();
  void leave(bool failed);
  /// A failed call leaves out collectives, so ranks are in step only while this is the same in all.
  std::uint64_t failures() const { return failures_; }

 private:
  Job() = default;

  void start();

  Watchdog watchdog_;
  MPI_Comm world_ = MPI_COMM_NULL;
  std::optional<Mailbox> mailbox_;
  int rank_ = 0;
  int rank_count_ = 0;
  bool serves_only_main_thread_ = false;
  std::map<std::vector<std::int64_t>, Group> groups_;
  std::atomic<bool> is_in_call_ = false;
  std::atomic<std::uint64_t> failures_ = 0;
};

}  // namespace rabbet::mpi
