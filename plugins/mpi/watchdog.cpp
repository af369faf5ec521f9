#include "watchdog.hpp"

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "signature.hpp"

namespace rabbet::mpi {
namespace {

constexpr std::chrono::milliseconds tick{100};

}  // namespace

Watchdog::Wait::Wait(Watchdog& watchdog, const RabbetCollective* collective) : watchdog_(watchdog) {
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.is_waiting_ = true;
  watchdog_.collective_ = collective;
  watchdog_.ticks_ = 0;
}

Watchdog::Wait::~Wait() {
  const std::scoped_lock lock(watchdog_.mutex_);
  watchdog_.is_waiting_ = false;
}

Watchdog::Watchdog() {
  std::thread([this] { watch(); }).detach();
}

void Watchdog::set_timeout(std::chrono::duration<double> timeout) {
  const std::scoped_lock lock(mutex_);
  timeout_ = timeout;
}

void Watchdog::set_rank(int rank) {
  const std::scoped_lock lock(mutex_);
  rank_ = rank;
}

void Watchdog::watch() {
  for (;;) {
    std::this_thread::sleep_for(tick);
    const std::scoped_lock lock(mutex_);
    if (!is_waiting_ || timeout_.count() == 0 || ticks_++ * tick < timeout_) continue;
    const std::string reason =
        collective_ != nullptr
            ? "rank " + std::to_string(rank_) + " waits in " + describe(*collective_) +
                  ". Another rank has failed, or is at another collective, or has other shapes"
            : "not all ranks have loaded a model with collectives";
    std::fprintf(stderr,
                 "rabbet: the job ends at its time-out of %g s: %s. RABBET_MPI_TIMEOUT sets the limit.\n",
                 timeout_.count(), reason.c_str());
    std::_Exit(EXIT_FAILURE);  // MPI_Abort may itself wait for what has gone.
  }
}

}  // namespace rabbet::mpi
