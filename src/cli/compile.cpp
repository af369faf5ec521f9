#include <unistd.h>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace rabbet::cli {
namespace {

/// A line on the terminal, if there is one, that is wiped when the work ends.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t steps) : steps_(steps) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { draw(""); }

  void start_step(const std::string& title) {
    draw(fmt::format("[{:.<{}}] {}", std::string(width * started_++ / steps_, '#'), width, title).c_str());
  }

 private:
  static constexpr std::size_t width = 30;

  /// The cursor goes back to the start, so that a warning replaces the bar.
  static void draw(const char* line) {
    if (isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\033[K%s\r", line);
  }

  std::size_t steps_;
  std::size_t started_ = 0;
};

void fill_cache(const Model& model, const std::vector<NamedTensors>& samples) {
  model.flush_cache();  // A cache that is off, or not trusted, fails before any work is done.
  ProgressBar bar(samples.size() + 1);
  for (std::size_t n = 0; n < samples.size(); ++n) {
    bar.start_step(fmt::format("compiling for sample {} of {}", n + 1, samples.size()));
    try {
      model.run(samples[n]);
    } catch (const Error& error) {
      fail(error.kind(), "sample {}: {}", n + 1, error.what());
    }
  }
  bar.start_step("writing the cache");
  model.flush_cache();
}

}  // namespace

void compile(const SamplesArguments& arguments) {
  Options options = arguments.call.options;
  options.specialize = false;  // The disk cache keeps only generic code.
  const Model model = Model::load(arguments.call.model, options);
  const std::vector<NamedTensors> samples = gather_samples(model, arguments.call);
  fill_cache(model, samples);

  const Stats stats = model.stats();
  if (arguments.json) {
    print_json({{"samples", samples.size()},
                {"slices", stats.slices},
                {"compiles", stats.compiles},
                {"disk_hits", stats.disk_hits}});
    return;
  }
  fmt::print("samples         {}\n", samples.size());
  fmt::print("slices          {}\n", stats.slices);
  fmt::print("compiled        {}\n", stats.compiles);
  fmt::print("already cached  {}\n", stats.disk_hits);
}

}  // namespace rabbet::cli
