#include "runtime/team.hpp"

#include <gtest/gtest.h>

#include <limits>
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

void flush_denormals(bool flushes) {
#ifdef __aarch64__
  asm volatile("msr fpcr, %0" : : "r"(flushes ? 1UL << 24 : 0));
#else
  constexpr unsigned bit = 1U << 15;
  __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~bit) | (flushes ? bit : 0));
#endif
}

TEST(Team, HelpersTreatDenormalsAsTheCallerDoes) {
  for (const bool flushes : {false, true, false}) {
    flush_denormals(flushes);
    Signal arrived;
    run_on_team(2, [&](int) {
      const volatile float least_normal = std::numeric_limits<float>::min();
      EXPECT_EQ(least_normal / 2 == 0, flushes);
      arrived.raise();
      arrived.wait_until(2);
    });
  }
}

}  // namespace
}  // namespace rabbet::runtime
