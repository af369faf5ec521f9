#include "base/platform.hpp"

#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/algorithm.hpp"
#include "base/checked.hpp"

namespace rabbet {
namespace {

/// The least quota, in CPUs, of a cgroup and those above it. Version 1 keeps the period in a file of its own.
std::int64_t quota_of(const std::filesystem::path& mount, std::filesystem::path group, std::int64_t least) {
  for (;; group = group.parent_path()) {
    const std::filesystem::path folder = mount / group;
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) least = std::min(least, ceil_div(quota, period));
    if (group.empty()) return least;
  }
}

}  // namespace

Platform Platform::named(std::string_view name) {
  const std::string linux_x86 = "x86_64-unknown-linux-gnu";
  const std::array<Platform, 6> best_first{{
      {"avx512-amd", linux_x86, "x86-64-v4", "+avx512vnni,+avx512bf16", 64, 32, true, true, true},
      {"avx512-bf16", linux_x86, "x86-64-v4", "+avx512vnni,+avx512bf16", 64, 32, true, true},
      {"avx512-vnni", linux_x86, "x86-64-v4", "+avx512vnni", 64, 32, true},
      {"avx512", linux_x86, "x86-64-v4", "", 64, 32},
      {"avx2-vnni", linux_x86, "x86-64-v3", "+avxvnni", 32, 16, true},
      {"avx2", linux_x86, "x86-64-v3", "", 32, 16},
  }};
  for (const Platform& platform : best_first) {
    const bool suits = platform.runs_here() && (!platform.has_spare_adders || __builtin_cpu_is("amd"));
    if (name.empty() ? suits : name == platform.name) return platform;
  }
  if (name.empty()) unsupported("a processor without AVX2");
  invalid_input("unknown target '{}': expected one of {}", name, join(best_first, ", ", &Platform::name));
}

bool Platform::runs_here() const {
  if (vector_bytes == 32) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2") && (!has_byte_dots || __builtin_cpu_supports("avxvnni"));
  }
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && (!has_byte_dots || __builtin_cpu_supports("avx512vnni")) &&
         (!has_bf16_dots || __builtin_cpu_supports("avx512bf16"));
}

std::int64_t private_cache_bytes() {
  static const std::int64_t bytes = std::max<std::int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 << 10);
  return bytes;
}

int available_cpus() {
  cpu_set_t mask;
  std::int64_t cpus =
      sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
  std::ifstream groups("/proc/self/cgroup");
  // Each line is "number:controllers:/path", and version 2 names no controllers.
  for (std::string number, controllers, path;
       std::getline(std::getline(std::getline(groups, number, ':'), controllers, ':'), path);) {
    if (!controllers.empty() && controllers != "cpu" && controllers != "cpu,cpuacct") continue;
    cpus = quota_of("/sys/fs/cgroup/" + controllers, std::filesystem::path(path).relative_path(), cpus);
  }
  return static_cast<int>(cpus);
}

}  // namespace rabbet
