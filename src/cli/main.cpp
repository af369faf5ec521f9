// The flags of the `rabbet` command.

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/package_commands.hpp"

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

void add_html(CLI::App& command, std::string& file) {
  command.add_option("--html", file, "Also write a page that a browser opens")->type_name("FILE");
}

void add_executors(CLI::App& command, Options& options) {
  command.add_flag("--tensor-parallel", options.tensor_parallel,
                   "Split the weights among the ranks that mpirun has started");
  const auto add = [&options](const std::string& text) {
    const std::size_t dot = text.find('.');
    auto& values = options.executors[text.substr(0, dot)];
    if (dot == std::string::npos) return;
    const std::size_t equals = text.find('=', dot);
    if (equals == std::string::npos)
      throw CLI::ValidationError("expected NAME or NAME.OPTION=VALUE, got '" + text + "'");
    values[text.substr(dot + 1, equals - dot - 1)] = text.substr(equals + 1);
  };
  command.add_option("--executor", "Load an executor at the start, or set an option of it: mpi.timeout=10")
      ->type_name("NAME[.OPTION=VALUE]")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each(add);
}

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
                   "Such as avx512 or avx2 (default: RABBET_TARGET, or else the host's)")
      ->type_name("NAME");
  command
      ->add_option("--precision", call.options.precision,
                   "f32, or bf16 for faster and coarser products (default: f32)")
      ->type_name("NAME");
  add_cache_dir(*command, call.options.cache_dir);
  command->add_option("-t,--threads", call.options.threads, "The most threads to use (default: all allowed)")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
  add_executors(*command, call.options);
  return {command, arguments.get()};
}

void add_run(CLI::App& app) {
  const auto [command, arguments] = add_command(app, "run", "Call a model once, and save its outputs", run);
  command->add_option("-o,--output", arguments->output, "out.npz, or y.npy if the model has one output")
      ->type_name("FILE");
  command->footer(
      "Under mpirun, {rank} in the name of a file stands for each rank's number. Without it, only rank 0 "
      "writes.");
}

void add_bench(CLI::App& app) {
  const auto [command, arguments] =
      add_command(app, "bench", "Time a model's load, first call and steady calls", bench);
  command->add_option("--seconds", arguments->seconds, "How long to time steady calls (default: 1)")
      ->check(CLI::Range(0.0, 3600.0).description(""))
      ->type_name("S");
  command->add_option("--calls", arguments->calls, "Time this many instead (default under mpirun: 20)")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
  add_json(*command, arguments->json);
}

void add_profile(CLI::App& app) {
  const auto [command, arguments] =
      add_command(app, "profile", "Time each kernel of a steady call, against the machine's limits", profile);
  command->add_option("--trace", arguments->trace, "Also write a timeline that Perfetto opens")
      ->type_name("FILE");
  add_html(*command, arguments->html);
  add_json(*command, arguments->json);
}

template <class Arguments>
std::pair<CLI::App*, Arguments*> add_with_samples(CLI::App& app, const std::string& name,
                                                  const std::string& summary,
                                                  void (*perform)(const Arguments&)) {
  const auto [command, arguments] = add_command(app, name, summary, perform);
  command->footer(
      "Give an input again for another sample. One that is given fewer times keeps its last tensor.");
  add_json(*command, arguments->json);
  return {command, arguments};
}

void add_explain(CLI::App& app) {
  const auto [command, arguments] = add_with_samples(
      app, "explain", "Show the slices, guards, misses and kernels of some sample calls", explain);
  add_html(*command, arguments->html);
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

void add_searches(CLI::App& app) {
  const auto arguments = std::make_shared<SearchArguments>();
  const auto add = [&](const char* name, const char* summary, void (*perform)(const SearchArguments&)) {
    CLI::App* command = app.add_subcommand(name, summary)->callback([=] { perform(*arguments); });
    command->add_flag("--cann", arguments->cann, "Look in the CANN installation that ASCEND_* name");
    add_json(*command, arguments->json);
    return command;
  };
  add("packages", "List the operator packages, the first to be asked first", list_packages);
  add("which", "Say which library serves an operator, and why the others do not", which)
      ->add_option("name", arguments->name, "Such as TopK or com.example.Scale; with --cann, aclnnAdd")
      ->required();
}

void add_tile(CLI::App& app) {
  const auto arguments = std::make_shared<TileArguments>();
  CLI::App* command = app.add_subcommand("tile", "Run a package operator's tiling function")->callback([=] {
    tile(*arguments);
  });
  const auto add = [&](const char* flags, auto& value, const char* type, const char* help) {
    return command->add_option(flags, value, help)->type_name(type)->allow_extra_args(false);
  };
  const auto natural = CLI::NonNegativeNumber.description("");
  tiling::Context& context = arguments->context;
  add("name", arguments->name, "TEXT", "Such as TopK or com.example.Scale")->required();
  add("-l,--library", arguments->library, "FILE",
      "Take it from this library (default: the one that a model would use)");
  add("-i,--input", arguments->inputs, "ARGUMENT", "Each that the operator declares, in order");
  add("-o,--output", arguments->outputs, "ARGUMENT", "Likewise");
  add("-a,--attribute", arguments->attributes, "NAME=VALUE", "The value is JSON, or else a string");
  add("-p,--platform", arguments->platform, "NAME",
      "host, a CPU such as zen5, a chip such as Ascend910B1, or an .ini file");
  add("--cores", arguments->cores, "N", "In place of the platform's");
  add("--compile-text", arguments->compile_text, "TEXT",
      "What the parse function reads (default: the operator's own)");
  add("--node-name", context.node_name, "TEXT", "The name of the node");
  add("--opset", context.opset, "N", "The version of the operator's domain (default: 1)");
  add("--data-capacity", context.data_capacity, "BYTES", "The most tiling data (default: 65536)")
      ->check(natural);
  add("--workspace-capacity", context.workspace_capacity, "N", "The most workspaces (default: 16)")
      ->check(natural);
  add_json(*command, arguments->json);
  command->footer(
      "An ARGUMENT is DTYPE:SHAPE[:FORMAT[:STORED_SHAPE[:STORED_FORMAT]]], such as float32:8x100. "
      "A constant adds =1,2 or =@raw.bin, or is an .npy file. One that is left out is none. "
      "One that starts with + is a further instance of the last.");
}

void add_new_package(CLI::App& app) {
  const auto name = std::make_shared<std::string>();
  app.add_subcommand("new-package", "Write a working operator package to a new folder")
      ->callback([=] { new_package(*name); })
      ->add_option("name", *name, "Of the folder, and of its operators' domain")
      ->required();
}

int dispatch(int count, char** words) {
  CLI::App app("Runs ONNX models whose shapes change from call to call.", "rabbet");
  app.set_version_flag("--version", "rabbet " RABBET_VERSION);
  app.require_subcommand(1);
  add_run(app);
  add_bench(app);
  add_profile(app);
  add_with_samples(app, "compile", "Fill the disk cache with the code that some sample calls need", compile);
  add_explain(app);
  add_cache(app);
  add_searches(app);
  add_tile(app);
  add_new_package(app);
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
