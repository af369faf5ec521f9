#include "jit/settings.hpp"

#include <charconv>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace rabbet::jit {
namespace {

constexpr int max_threads = 1024;

int choose_threads(int threads) {
  if (const auto text = threads == 0 ? environment("RABBET_NUM_THREADS") : std::nullopt) {
    const char* end = text->data() + text->size();
    const auto [stop, error] = std::from_chars(text->data(), end, threads);
    if (error != std::errc() || stop != end)
      invalid_input("RABBET_NUM_THREADS: expected a number, got '{}'", *text);
  }
  if (threads < 0 || threads > max_threads)
    invalid_input("expected at most {} threads, or 0 for all, got {}", max_threads, threads);
  return threads == 0 ? available_cpus() : threads;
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
      platform(
          Platform::named(given.target.empty() ? environment("RABBET_TARGET").value_or("") : given.target)),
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
