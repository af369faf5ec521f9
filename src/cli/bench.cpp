#include <fmt/core.h>

#include <chrono>

#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace rabbet::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t fewest_calls = 5;
constexpr double warm_up_share = 0.2;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The milliseconds that each call took, fastest first.
std::vector<double> time_calls(const Model& model, std::span<const Tensor> inputs, double seconds) {
  std::vector<double> times;
  const Clock::time_point begin = Clock::now();
  while (times.size() < fewest_calls || milliseconds_since(begin) < 1000 * seconds) {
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

Report measure(const BenchArguments& arguments) {
  const Clock::time_point before_load = Clock::now();
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  const double load_ms = milliseconds_since(before_load);

  NamedTensors named = gather_inputs(model, arguments.call);
  add_fixed_inputs(model, named);
  const Clock::time_point before_call = Clock::now();
  model.run(named);
  const double first_call_ms = milliseconds_since(before_call);

  const std::vector<Tensor> inputs = in_order(model, named);
  time_calls(model, inputs, warm_up_share * arguments.seconds);
  model.wait();  // For what the warm-up started to compile in the background.
  const std::vector<double> times = time_calls(model, inputs, arguments.seconds);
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
  const Report report = measure(arguments);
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
