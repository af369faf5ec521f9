#include "job.hpp"

#include <pthread.h>

#include <cstdlib>

#include "rabbet/plugin.hpp"

namespace rabbet::mpi {
namespace {

bool is_forked_child = false;  // NOLINT(*-non-const-global-variables): a fork handler takes no argument.

bool ask(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

void require_running() {
  if (is_forked_child) plugin::fail(RABBET_INVALID_INPUT, "the child of a fork is no rank of the MPI job");
  if (ask(MPI_Finalized)) plugin::fail(RABBET_INVALID_INPUT, "MPI has been finalised");
}

/// Finalising waits for all the ranks. One that has failed just goes, so that the launcher ends the others.
void finalize_at_exit(int status, void* /*argument*/) {
  if (status == EXIT_SUCCESS && !is_forked_child && !ask(MPI_Finalized)) MPI_Finalize();
}

}  // namespace

Job& Job::join(std::chrono::duration<double> timeout) {
  require_running();
  static auto* const job = new Job;
  job->watchdog_.set_timeout(timeout);
  if (job->rank_count_ == 0) job->start();
  return *job;
}

void Job::start() {
  const Watchdog::Wait wait(watchdog_, nullptr);
  int threading = MPI_THREAD_SINGLE;
  if (!ask(MPI_Initialized)) {
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading));
    on_exit(finalize_at_exit, nullptr);
  }
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  check(MPI_Query_thread(&threading));
  serves_only_main_thread_ = threading < MPI_THREAD_SERIALIZED;

  // Communicators of our own keep these messages apart from the program's.
  check(MPI_Comm_dup(MPI_COMM_WORLD, &world_));
  check(MPI_Comm_set_errhandler(world_, MPI_ERRORS_RETURN));
  mailbox_.emplace(world_);
  check(MPI_Comm_rank(world_, &rank_));
  check(MPI_Comm_size(world_, &rank_count_));
  watchdog_.set_rank(rank_);
}

Group& Job::group(std::span<const std::int64_t> members) {
  return groups_.try_emplace({members.begin(), members.end()}, world_, members).first->second;
}

void Job::enter() {
  require_running();
  const char* refusal = nullptr;
  if (serves_only_main_thread_ && !ask(MPI_Is_thread_main)) {
    refusal = "MPI was started for one thread, and this is another";
  } else if (is_in_call_.exchange(true)) {
    refusal = "calls with collectives must not overlap, since each rank could order them differently";
  }
  if (refusal == nullptr) return;
  ++failures_;
  plugin::fail(RABBET_INVALID_INPUT, refusal);
}

void Job::leave(bool failed) {
  if (failed) ++failures_;
  is_in_call_.store(false, std::memory_order_release);
}

}  // namespace rabbet::mpi
