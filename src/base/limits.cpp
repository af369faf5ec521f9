#include "base/limits.hpp"

#include <sched.h>

#include <array>
#include <barrier>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

namespace rabbet {
namespace {

/// Returns the operations done. The chains must cover the latency of all units, and fit in the registers.
template <class Vector, int Chains>
[[gnu::always_inline]] inline double multiply_add() {
  constexpr int steps = 100'000;
  volatile float unknown = 1e-6F;
  std::array<Vector, Chains> chains{};
  for (Vector& chain : chains) chain += unknown;
  const Vector growth = Vector{} + unknown;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 24
    for (Vector& chain : chains) chain += chain * growth;  // NEON overwrites the addend.
  }
#pragma GCC unroll 24
  for (const Vector& chain : chains) [[maybe_unused]]
    const volatile Vector used = chain;
  return 2.0 * steps * sizeof(chains) / sizeof(float);
}

#ifdef __aarch64__
using Neon = float __attribute__((vector_size(16)));

auto multiply_add_for(const Platform&) { return multiply_add<Neon, 24>; }
#else
using Narrow = float __attribute__((vector_size(32)));
using Wide = float __attribute__((vector_size(64)));

[[gnu::target("avx2,fma")]] double multiply_add_narrow() { return multiply_add<Narrow, 12>(); }
[[gnu::target("avx512f")]] double multiply_add_wide() { return multiply_add<Wide, 12>(); }

auto multiply_add_for(const Platform& platform) {
  return platform.vector_bytes == sizeof(Wide) && platform.runs_here() ? multiply_add_wide
                                                                       : multiply_add_narrow;
}
#endif

struct alignas(64) Line {
  std::int64_t first = 1;
};

/// Returns the bytes brought in. Several streams at once keep more misses in flight than one does.
double read_all(const std::vector<Line>& memory) {
  constexpr std::size_t streams = 4;
  const volatile Line* lines = memory.data();
  const std::size_t length = memory.size() / streams;
  for (std::size_t position = 0; position < length; ++position) {
#pragma GCC unroll 4
    for (std::size_t stream = 0; stream < streams; ++stream) [[maybe_unused]]
      const std::int64_t used = lines[stream * length + position].first;
  }
  return static_cast<double>(streams * length * sizeof(Line));
}

/// Holds the calling thread to one of the CPUs that it may use: in so short a run the scheduler is too late.
void pin_to_cpu(int rank) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof(cpus), &cpus);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus) && rank-- != 0) CPU_CLR(cpu, &cpus);
  }
  sched_setaffinity(0, sizeof(cpus), &cpus);
}

/// Each thread makes its own task and repeats it. Returns the sum of what the tasks return, a second.
double rate(int threads, const auto& make_task) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> rates(threads);
  std::barrier ready(threads);
  std::vector<std::jthread> team;
  team.reserve(threads);
  for (int rank = 0; rank < threads; ++rank) {
    team.emplace_back([&, rank] {
      pin_to_cpu(rank);
      const auto task = make_task();
      task();
      ready.arrive_and_wait();
      const auto start = Clock::now();
      double amount = 0;
      while (Clock::now() - start < std::chrono::milliseconds(50)) amount += task();
      rates[rank] = amount / std::chrono::duration<double>(Clock::now() - start).count();
    });
  }
  team.clear();
  return std::reduce(rates.begin(), rates.end());
}

}  // namespace

double measure_peak(const Platform& platform, int threads) {
  return rate(threads, [&] { return multiply_add_for(platform); });
}

double measure_bandwidth(std::int64_t bytes, int threads) {
  const std::size_t share = std::max<std::size_t>(bytes / sizeof(Line) / threads, 256);
  return rate(threads, [&] { return [memory = std::vector<Line>(share)] { return read_all(memory); }; });
}

}  // namespace rabbet
