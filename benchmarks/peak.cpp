// Measures the limits that the benchmarks are held against, and prints one rate for all threads together.

#include <sched.h>

#include <array>
#include <barrier>
#include <chrono>
#include <cstddef>
#include <iostream>
#include <numeric>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr std::string_view usage =
    "usage: rabbet_peak fma THREADS         f32 FLOPs a second, on the widest vectors\n"
    "       rabbet_peak fma-avx2 THREADS    the same on 256 bits\n"
    "       rabbet_peak read THREADS BYTES  bytes a second, from a working set of this size\n";

using Avx2 = float __attribute__((vector_size(32)));
#ifdef __AVX512F__
using Widest = float __attribute__((vector_size(64)));
#else
using Widest = Avx2;
#endif

/// Makes the compiler compute the value, and forget what it is.
template <class Vector>
Vector opaque(Vector value) {
  asm volatile("" : "+v"(value));
  return value;
}

/// Returns the FLOPs done. Twelve chains cover the latency of two FMA units and fit in AVX2's registers.
template <class Vector>
double multiply_add() {
  constexpr int steps = 100'000;
  std::array<Vector, 12> chains{};
  const Vector half = opaque(Vector{} + 0.5F);
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Vector& chain : chains) chain = opaque(chain * half + half);
  }
  return 2.0 * steps * sizeof(chains) / sizeof(float);
}

/// Returns the bytes read. Several streams at once keep more misses in flight than one does.
double read_all(const std::vector<Widest>& memory) {
  constexpr std::size_t streams = 4;
  const std::size_t length = memory.size() / streams;
  for (std::size_t position = 0; position < length; ++position) {
#pragma GCC unroll 4
    for (std::size_t stream = 0; stream < streams; ++stream) opaque(memory[stream * length + position]);
  }
  return static_cast<double>(streams * length * sizeof(Widest));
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

int main(int argc, char** argv) {
  const std::string_view what = argc > 1 ? argv[1] : "";
  if (argc == 3 && (what == "fma" || what == "fma-avx2")) {
    const auto task = what == "fma" ? multiply_add<Widest> : multiply_add<Avx2>;
    std::cout << rate(std::stoi(argv[2]), [&] { return task; }) << '\n';
  } else if (argc == 4 && what == "read") {
    const int threads = std::stoi(argv[2]);
    const std::size_t share = std::stoull(argv[3]) / sizeof(Widest) / threads;
    const auto make_task = [&] { return [memory = std::vector<Widest>(share)] { return read_all(memory); }; };
    std::cout << rate(threads, make_task) << '\n';
  } else {
    std::cerr << usage;
    return 2;
  }
}
