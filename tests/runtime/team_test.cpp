#include "runtime/team.hpp"

#include <gtest/gtest.h>
#include <immintrin.h>

#include <numeric>
#include <thread>

#include "runtime/relay.hpp"

namespace rabbet::runtime {
namespace {

TEST(Relay, EachPartRunsOnceAndSeesThePhasesBeforeItEvenIfThreadsAreMissing) {
  for (const int threads : {3, 1, 2, 4}) {
    std::array<Relay::Claim, 4> claims;
    Relay relay(claims);
    std::vector<std::array<int, 4>> marks(200);
    const auto width = [](int phase) { return 1 + phase * phase / 3 % 4; };
    const auto total = [&](int phase) { return std::reduce(marks[phase].begin(), marks[phase].end()); };
    ASSERT_TRUE(run_on_team(threads, [&](int thread) {
      Relay::Runner runner(relay, thread);
      for (int phase = 0; phase < 200; ++phase) {
        runner.run_phase(width(phase), [&](int part) {
          EXPECT_TRUE(phase == 0 || total(phase - 1) == width(phase - 1));
          ++marks[phase][part];
        });
      }
    }));
    for (int phase = 0; phase < 200; ++phase) EXPECT_EQ(total(phase), width(phase));
  }
}

TEST(Team, ACallerThatFindsItBusyWorksAlone) {
  std::vector<std::thread::id> workers(5);
  run_on_team(2, [&](int thread) {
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
    Signal arrived;
    run_on_team(2, [&](int) {
      EXPECT_EQ(_MM_GET_FLUSH_ZERO_MODE(), mode);
      arrived.raise();
      arrived.wait_until(2);
    });
  }
}

}  // namespace
}  // namespace rabbet::runtime
