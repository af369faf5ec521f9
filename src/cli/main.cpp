// The flags of the `rabbet` command.

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"

namespace rabbet::cli {
namespace {

constexpr int failure = 1;
constexpr int misuse = 2;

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
  command->add_flag("--json", arguments->json, "Report as JSON");
}

int dispatch(int count, char** words) {
  CLI::App app("Runs ONNX models whose shapes change from call to call.", "rabbet");
  app.set_version_flag("--version", "rabbet " RABBET_VERSION);
  app.require_subcommand(1);
  add_run(app);
  add_bench(app);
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
