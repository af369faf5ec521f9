#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "rabbet/executor.h"

namespace rabbet::mpi {

/// Ends the process if it waits too long for other ranks, at which the launcher ends the job. A blocking MPI
/// call cannot be left, and the non-blocking ones are slower and cannot be cancelled either.
class Watchdog {
 public:
  /// While one lives, the process waits: in the collective, or without one for the job to start.
  class Wait {
   public:
    Wait(Watchdog& watchdog, const RabbetCollective* collective);
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();

   private:
    Watchdog& watchdog_;
  };

  /// Starts a thread that never ends, so it must never be destroyed.
  Watchdog();

  /// 0 is for ever.
  void set_timeout(std::chrono::duration<double> timeout);
  void set_rank(int rank);

 private:
  [[noreturn]] void watch();

  std::mutex mutex_;
  std::chrono::duration<double> timeout_{0};
  int rank_ = -1;
  bool is_waiting_ = false;
  const RabbetCollective* collective_ = nullptr;
  std::int64_t ticks_ = 0;  ///< Of this wait. Unlike a clock, they stand still while the job is suspended.
};

}  // namespace rabbet::mpi
