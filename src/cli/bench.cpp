#include <fmt/core.h>

#include <chrono>

#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace rabbet::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t fewest_calls = 5;
/// Ranks must make the same calls, so they cannot go by their clocks.
constexpr std::size_t calls_in_a_job = 20;
constexpr double warm_up_share = 0.2;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The milliseconds that each call took, fastest first.
std::vector<double> time_calls(const Model& model, std::span<const Tensor> inputs, std::size_t calls,
                               double seconds) {
  std::vector<double> times;
  const Clock::time_point begin = Clock::now();
  while (times.size() < calls || milliseconds_since(begin) < 1000 * seconds) {
    const Clock::time_point start = Clock::now();
    model.run(inputs);
    times.push_back(milliseconds_since(start));
  }
  std::ranges::sort(times);
  return times;
}

struct Report {
  double load_ms = 0;
  double first_call_ms = 0;
  double median_ms = 0;
  double p10_ms = 0;
  double p90_ms = 0;
  std::size_t calls = 0;
  std::int64_t compiles = 0;
};

Json as_json(const Report& report) {
  return {{"load_ms", report.load_ms},     {"first_call_ms", report.first_call_ms},
          {"median_ms", report.median_ms}, {"p10_ms", report.p10_ms},
          {"p90_ms", report.p90_ms},       {"calls", report.calls},
          {"compiles", report.compiles}};
}

Report measure(const Model& model, double load_ms, const BenchArguments& arguments) {
  NamedTensors named = gather_inputs(model, arguments.call);
  add_fixed_inputs(model, named);
  const Clock::time_point before_call = Clock::now();
  model.run(named);
  const double first_call_ms = milliseconds_since(before_call);

  const std::vector<Tensor> inputs = in_order(model, named);
  const bool counts = arguments.calls > 0 || model.rank_count() > 1;
  const std::size_t calls = arguments.calls > 0 ? arguments.calls : counts ? calls_in_a_job : fewest_calls;
  const double seconds = counts ? 0 : arguments.seconds;
  time_calls(model, inputs, calls, warm_up_share * seconds);
  model.wait();  // For what the warm-up started to compile in the background.
  const std::vector<double> times = time_calls(model, inputs, calls, seconds);
  const auto percentile = [&](std::size_t percent) { return times[times.size() * percent / 100]; };
  return {.load_ms = load_ms,
          .first_call_ms = first_call_ms,
          .median_ms = percentile(50),
          .p10_ms = percentile(10),
          .p90_ms = percentile(90),
          .calls = times.size(),
          .compiles = model.stats().compiles};
}

std::string duration(double ms) {
  return ms < 1 ? fmt::format("{:.2f} us", 1000 * ms) : fmt::format("{:.2f} ms", ms);
}

}  // namespace

void bench(const BenchArguments& arguments) {
  const Clock::time_point before_load = Clock::now();
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  const Report report = measure(model, milliseconds_since(before_load), arguments);
  if (model.rank() != 0) return;
  if (arguments.json) {
    print_json(as_json(report));
    return;
  }
  fmt::print("load         {}\n", duration(report.load_ms));
  fmt::print("first call   {}\n", duration(report.first_call_ms));
  fmt::print("steady call  {}  (median of {}; 10% to 90%: {} to {})\n", duration(report.median_ms),
             report.calls, duration(report.p10_ms), duration(report.p90_ms));
  fmt::print("compiles     {}\n", report.compiles);
}

}  // namespace rabbet::cli
