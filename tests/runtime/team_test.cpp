#include "runtime/team.hpp"

#include <gtest/gtest.h>
#include <immintrin.h>

#include <numeric>
#include <thread>

namespace rabbet::runtime {
namespace {

TEST(Team, ABarrierShowsEachThreadWhatTheOthersWrote) {
  for (const int threads : {3, 2, 4}) {
    std::vector<int> marks(threads);
    ASSERT_TRUE(run_on_team(threads, [&](int thread, Barrier& barrier) {
      for (int round = 1; round <= 20; ++round) {
        marks[thread] = round;
        barrier.meet(threads);
        EXPECT_EQ(std::reduce(marks.begin(), marks.end()), round * threads);
        barrier.meet(threads);
      }
    }));
  }
}

TEST(Team, ACallerThatFindsItBusyWorksAlone) {
  std::vector<std::thread::id> workers(5);
  run_on_team(2, [&](int thread, Barrier&) {
    if (thread == 0) run_jobs(5, 2, [&](int job) { workers[job] = std::this_thread::get_id(); });
  });
  EXPECT_EQ(workers, std::vector(5, std::this_thread::get_id()));
}

TEST(Team, AllJobsRunEvenIfOneThrows) {
  std::atomic<int> done = 0;
  const auto job = [&](int number) {
    if (number == 3) throw std::range_error("three");
    ++done;
  };
  EXPECT_THROW(run_jobs(10, 2, job), std::range_error);
  EXPECT_EQ(done, 9);
}

TEST(Team, HelpersTreatDenormalsAsTheCallerDoes) {
  for (const unsigned mode : {_MM_FLUSH_ZERO_OFF, _MM_FLUSH_ZERO_ON, _MM_FLUSH_ZERO_OFF}) {
    _MM_SET_FLUSH_ZERO_MODE(mode);
    run_on_team(2, [&](int, Barrier&) { EXPECT_EQ(_MM_GET_FLUSH_ZERO_MODE(), mode); });
  }
}

}  // namespace
}  // namespace rabbet::runtime
