#pragma once

#include <functional>

namespace rabbet::runtime {

/// Runs work(0) on the caller, and invites the process's one team of threads to run work(1) ... work(threads
/// - 1) meanwhile. A thread that has not started when the caller is done is not waited for, and its call is
/// not made. If another caller has the team, this does nothing and returns false. The work must not throw.
bool run_on_team(int threads, const std::function<void(int thread)>& work);

/// Calls job(0) ... job(count - 1), on the team if it is free, and rethrows an error of theirs.
void run_jobs(int count, int max_threads, const std::function<void(int)>& job);

}  // namespace rabbet::runtime
