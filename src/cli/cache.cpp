#include <fmt/chrono.h>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace rabbet::cli {
namespace {

std::time_t last_use_of(const CachedModel& model) {
  return std::chrono::system_clock::to_time_t(model.last_used);
}

std::int64_t bytes_in(const std::vector<CachedModel>& models) {
  return std::transform_reduce(models.begin(), models.end(), std::int64_t{0}, std::plus(),
                               std::mem_fn(&CachedModel::bytes));
}

std::string megabytes(std::int64_t bytes) {
  return fmt::format("{:.2f} MiB", static_cast<double>(bytes) / (1 << 20));
}

Json as_json(const CachedModel& model) {
  return {{"model", model.model},
          {"target", model.target},
          {"variants", model.variants},
          {"bytes", model.bytes},
          {"last_used", fmt::format("{:%FT%TZ}", fmt::gmtime(last_use_of(model)))},
          {"folder", model.folder.string()}};
}

/// `verdict` says what became of the models, such as "removed".
void report(const std::vector<CachedModel>& models, const char* verdict, bool json) {
  if (json) {
    print_json({{verdict, map_to_vector(models, as_json)}});
    return;
  }
  constexpr std::string_view row = "{:<16}  {:>12}  {:>8}  {:<6}  {}\n";
  if (!models.empty()) fmt::print(row, "last used", "size", "variants", "target", "model");
  for (const CachedModel& model : models) {
    fmt::print(row, fmt::format("{:%F %R}", fmt::localtime(last_use_of(model))), megabytes(model.bytes),
               model.variants, model.target, model.model);
  }
  fmt::print("{} {}, {}\n", models.size(), verdict, megabytes(bytes_in(models)));
}

}  // namespace

void cache_list(const CacheArguments& arguments) {
  report(list_cache(arguments.folder), "cached", arguments.json);
}

void cache_prune(const CacheArguments& arguments) {
  report(prune_cache(arguments.max_bytes, arguments.folder), "removed", arguments.json);
  const std::int64_t left = bytes_in(list_cache(arguments.folder));
  if (left > arguments.max_bytes)
    invalid_input("cannot remove enough of the cache: {} are left", megabytes(left));
}

void cache_verify(const CacheArguments& arguments) {
  const auto damaged =
      map_to_vector(verify_cache(arguments.folder), [](const auto& file) { return file.string(); });
  if (arguments.json) {
    print_json({{"damaged", damaged}});
  } else {
    fmt::print("{}\n", damaged.empty() ? "all files are intact" : join(damaged, "\n", std::identity()));
  }
  if (!damaged.empty())
    invalid_input("files that are damaged, or that other users can write to: {}", damaged.size());
}

}  // namespace rabbet::cli
