#include "base/platform.hpp"

#include <sched.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/algorithm.hpp"
#include "base/checked.hpp"

namespace rabbet {
namespace {

constexpr const char* linux_x86 = "x86_64-unknown-linux-gnu";
constexpr const char* linux_arm = "aarch64-unknown-linux-gnu";

#ifdef __aarch64__
bool has_instructions_of(const Platform& platform) {
  return platform.llvm_triple == linux_arm &&
         (!platform.has_byte_dots || (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0);
}

bool has_spare_adders() { return false; }
#else
bool has_instructions_of(const Platform& platform) {
  if (platform.llvm_triple != linux_x86) return false;
  if (platform.vector_bytes == 32) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2") && (!platform.has_byte_dots || __builtin_cpu_supports("avxvnni"));
  }
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") &&
         (!platform.has_byte_dots || __builtin_cpu_supports("avx512vnni")) &&
         (!platform.has_bf16_dots || __builtin_cpu_supports("avx512bf16"));
}

bool has_spare_adders() { return __builtin_cpu_is("amd"); }
#endif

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
  const std::array<Platform, 8> best_first{{
      {"avx512-amd", linux_x86, "x86-64-v4", "+avx512vnni,+avx512bf16", 64, 32, true, true, true},
      {"avx512-bf16", linux_x86, "x86-64-v4", "+avx512vnni,+avx512bf16", 64, 32, true, true},
      {"avx512-vnni", linux_x86, "x86-64-v4", "+avx512vnni", 64, 32, true},
      {"avx512", linux_x86, "x86-64-v4", "", 64, 32},
      {"avx2-vnni", linux_x86, "x86-64-v3", "+avxvnni", 32, 16, true},
      {"avx2", linux_x86, "x86-64-v3", "", 32, 16},
      {"neon-i8mm", linux_arm, "generic", "+neon,+i8mm", 16, 32, true},
      {"neon", linux_arm, "generic", "+neon", 16, 32},
  }};
  for (const Platform& platform : best_first) {
    const bool suits = platform.runs_here() && (!platform.has_spare_adders || rabbet::has_spare_adders());
    if (name.empty() ? suits : name == platform.name) return platform;
  }
  if (name.empty()) unsupported("a processor without AVX2");
  invalid_input("unknown target '{}': expected one of {}", name, join(best_first, ", ", &Platform::name));
}

bool Platform::runs_here() const { return has_instructions_of(*this); }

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
