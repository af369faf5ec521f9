#include "jit/settings.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace rabbet::jit {
namespace {

constexpr int max_threads = 1024;

int choose_threads(int threads) {
  if (const auto text = threads == 0 ? environment("RABBET_NUM_THREADS") : std::nullopt) {
    const auto number = parse_number<int>(*text);
    if (!number) invalid_input("RABBET_NUM_THREADS: expected a number, got '{}'", *text);
    threads = *number;
  }
  if (threads < 0 || threads > max_threads)
    invalid_input("expected at most {} threads, or 0 for all, got {}", max_threads, threads);
  return threads == 0 ? available_cpus() : threads;
}

/// Code for another architecture would serve nobody: a cache is read only by the build that wrote it.
Platform choose_platform(const std::string& option) {
  Platform target = Platform::named(option.empty() ? environment("RABBET_TARGET").value_or("") : option);
  if (!target.runs_here() && target.llvm_triple != Platform::named("").llvm_triple) {
    unsupported("the target '{}' on this machine: it needs a build of Rabbet for {}", target.name,
                target.llvm_triple.substr(0, target.llvm_triple.find('-')));
  }
  return target;
}

}  // namespace

std::filesystem::path choose_cache_dir(const std::optional<std::filesystem::path>& option) {
  std::filesystem::path folder;
  if (option) {
    folder = *option;
  } else if (const auto named = environment("RABBET_CACHE_DIR")) {
    folder = named == "off" ? "" : *named;
  } else if (const auto caches = environment("XDG_CACHE_HOME")) {
    folder = *caches + "/rabbet";
  } else if (const auto home = environment("HOME")) {
    folder = *home + "/.cache/rabbet";
  }
  return folder.empty() ? folder : std::filesystem::absolute(folder);
}

Settings::Settings(const Options& given)
    : options(given),
      platform(choose_platform(given.target)),
      threads(choose_threads(given.threads)),
      rounds_to_bf16(given.precision == "bf16"),
      cache_dir(choose_cache_dir(given.cache_dir)),
      dumps(environment("RABBET_DUMP").value_or("0") != "0") {
  if (given.precision != "f32" && !rounds_to_bf16)
    unsupported("the precision '{}'; expected 'f32' or 'bf16'", given.precision);
  if (options.cache_dir) options.cache_dir = cache_dir;  // So that it means the same in a copy of the model.
  if (given.max_variants < 1 || given.max_code_bytes < 1)
    invalid_input("max_variants and max_code_bytes must be positive");
}

}  // namespace rabbet::jit
