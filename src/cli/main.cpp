// The flags of the `rabbet` command.

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"

namespace rabbet::cli {
namespace {

constexpr int failure = 1;
constexpr int misuse = 2;

void add_cache_dir(CLI::App& command, std::optional<std::filesystem::path>& folder) {
  command
      .add_option_function<std::string>(
          "--cache-dir", [&folder](const std::string& path) { folder = path; },
          "The disk cache (default: RABBET_CACHE_DIR, or else ~/.cache/rabbet)")
      ->type_name("FOLDER");
}

void add_json(CLI::App& command, bool& json) { command.add_flag("--json", json, "Report as JSON"); }

/// Adds a subcommand that calls a model. Its arguments live as long as `app`.
template <class Arguments>
std::pair<CLI::App*, Arguments*> add_command(CLI::App& app, const std::string& name,
                                             const std::string& summary, void (*perform)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CallArguments& call = arguments->call;
  CLI::App* command = app.add_subcommand(name, summary)->callback([=] { perform(*arguments); });
  command->add_option("model", call.model, "An ONNX file")->required()->type_name("FILE");
  command->add_option("-i,--input", call.inputs, "in.npz for all its arrays, or NAME=x.npy for one")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command
      ->add_option("-s,--shape", call.shapes,
                   "Make up an input of this shape: random floats, or integers of 1")
      ->type_name("NAME=1x128")
      ->allow_extra_args(false);
  command
      ->add_option("-v,--value", call.values,
                   "Make up an input of these values: one for all its elements, or one for each")
      ->type_name("NAME=1,2")
      ->allow_extra_args(false);
  command
      ->add_option("--target", call.options.target,
                   "avx512 or avx2 (default: RABBET_TARGET, or else the host's)")
      ->type_name("NAME");
  add_cache_dir(*command, call.options.cache_dir);
  command->add_option("-t,--threads", call.options.threads, "The most threads to use (default: all allowed)")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
  return {command, arguments.get()};
}

void add_run(CLI::App& app) {
  const auto [command, arguments] = add_command(app, "run", "Call a model once, and save its outputs", run);
  command->add_option("-o,--output", arguments->output, "out.npz, or y.npy if the model has one output")
      ->type_name("FILE");
}

void add_bench(CLI::App& app) {
  const auto [command, arguments] =
      add_command(app, "bench", "Time a model's load, first call and steady calls", bench);
  command->add_option("--seconds", arguments->seconds, "How long to time steady calls (default: 1)")
      ->check(CLI::Range(0.0, 3600.0).description(""))
      ->type_name("S");
  add_json(*command, arguments->json);
}

void add_with_samples(CLI::App& app, const std::string& name, const std::string& summary,
                      void (*perform)(const SamplesArguments&)) {
  const auto [command, arguments] = add_command(app, name, summary, perform);
  command->footer(
      "Give an input again for another sample. One that is given fewer times keeps its last tensor.");
  add_json(*command, arguments->json);
}

void add_cache(CLI::App& app) {
  CLI::App* cache =
      app.add_subcommand("cache", "List, verify or prune the disk cache")->require_subcommand(1);
  const auto arguments = std::make_shared<CacheArguments>();
  const auto add = [&](const char* name, const char* summary, void (*perform)(const CacheArguments&)) {
    CLI::App* command = cache->add_subcommand(name, summary)->callback([=] { perform(*arguments); });
    add_cache_dir(*command, arguments->folder);
    add_json(*command, arguments->json);
    return command;
  };
  add("list", "List the cached models, the most recently used first", cache_list);
  add("verify", "List the files that are damaged, and fail if there are any", cache_verify);
  add("prune", "Remove the least recently used models until the rest fit", cache_prune)
      ->add_option("--max-size", arguments->max_bytes, "Such as 500MB, or 0 to remove all (default: 10GB)")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->type_name("SIZE");
}

int dispatch(int count, char** words) {
  CLI::App app("Runs ONNX models whose shapes change from call to call.", "rabbet");
  app.set_version_flag("--version", "rabbet " RABBET_VERSION);
  app.require_subcommand(1);
  add_run(app);
  add_bench(app);
  add_with_samples(app, "compile", "Fill the disk cache with the code that some sample calls need", compile);
  add_with_samples(app, "explain", "Show the slices, guards, misses and kernels of some sample calls",
                   explain);
  add_cache(app);
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : misuse;
  }
  return 0;
}

}  // namespace
}  // namespace rabbet::cli

int main(int count, char** words) {
  try {
    return rabbet::cli::dispatch(count, words);
  } catch (const std::exception& error) {
    std::cerr << "rabbet: " << error.what() << '\n';
    return rabbet::cli::failure;
  }
}
