#include "jit/profile.hpp"

#include "base/algorithm.hpp"
#include "base/limits.hpp"
#include "jit/background.hpp"
#include "jit/explain.hpp"

namespace rabbet::jit {
namespace {

using runtime::Timeline;
using Clock = Timeline::Clock;

constexpr std::size_t fewest_calls = 3;
constexpr std::size_t most_calls = 201;
constexpr std::chrono::milliseconds time_to_spend{400};
/// Past any cache.
constexpr std::int64_t largest_working_set = 512 << 20;

struct Sample {
  Clock::duration duration() const { return end - start; }

  TimedCall call;
  Clock::time_point start;
  Clock::time_point end;
};

Sample median_sample(const std::function<void(TimedCall&)>& call, Clock::duration time) {
  std::deque<Sample> samples;
  while (samples.size() < fewest_calls ||
         (samples.size() < most_calls && Clock::now() - samples.front().start < time)) {
    Sample& sample = samples.emplace_back();
    sample.start = Clock::now();
    call(sample.call);
    sample.end = Clock::now();
  }
  const auto median = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, median, {}, &Sample::duration);
  return std::move(*median);
}

class Report {
 public:
  Report(const GraphIndex& graph, Clock::time_point start) : kernels_(graph), start_(start) {}

  /// A slice that runs again, as the body of a Loop does, adds to the same kernels.
  void add(const Timeline::Run& run) {
    kernels_.add(*run.executable);
    for (const Explanation::Kernel& kernel : std::span(kernels_.kernels()).subspan(profile.kernels.size()))
      profile.kernels.push_back({kernel});
    working_set_ = std::max(working_set_, run.working_set);
    for (const auto& [call, points, bytes] : run.launches) {
      profile.kernels[kernels_.number_of(call)].flops += points * call->details->flops_per_point;
      profile.kernels[kernels_.number_of(call)].bytes += bytes;
    }
    std::unordered_map<const runtime::Call*, Profile::Event> spans;  // From the first start to the last end.
    for (const int thread : count_to(run.events.size())) {
      for (const auto& [launch, start, end] : run.events[thread]) {
        const runtime::Call* call = run.launches[launch].call;
        const Profile::Event event{kernels_.number_of(call), thread, seconds(start), seconds(end)};
        profile.events.push_back(event);
        Profile::Event& span = spans.try_emplace(call, event).first->second;
        span.start = std::min(span.start, event.start);
        span.end = std::max(span.end, event.end);
      }
    }
    for (const runtime::ArenaUse& use : run.arena) {
      if (spans.contains(use.first) && spans.contains(use.last))  // A loop of no steps runs nothing.
        profile.buffers.push_back({kernels_.describe(use), spans[use.first].start, spans[use.last].end});
    }
  }

  void finish(Clock::time_point end, const Settings& settings) {
    profile.time_between_kernels = profile.time = seconds(end);
    std::ranges::sort(profile.events, {}, &Profile::Event::start);
    double busy_until = 0;
    for (const Profile::Event& event : profile.events) {
      Profile::Kernel& kernel = profile.kernels[event.kernel];
      kernel.time += event.end - event.start;
      kernel.threads = std::max(kernel.threads, event.thread + 1);
      profile.time_between_kernels -= std::max(event.end - std::max(event.start, busy_until), 0.0);
      busy_until = std::max(busy_until, event.end);
    }
    for (Profile::Kernel& kernel : profile.kernels) kernel.time /= static_cast<double>(kernel.threads);
    profile.peak_flops = measure_peak(settings.platform, settings.threads);
    profile.peak_bandwidth = measure_bandwidth(std::min(working_set_, largest_working_set), settings.threads);
  }

  Profile profile;

 private:
  double seconds(Clock::time_point moment) const {
    return std::chrono::duration<double>(moment - start_).count();
  }

  KernelList kernels_;
  Clock::time_point start_;
  std::int64_t working_set_ = 0;
};

}  // namespace

Profile profile_of(const GraphIndex& graph, const Settings& settings,
                   const std::function<void(TimedCall&)>& call) {
  // Ranks must make the same calls, so they cannot go by their clocks.
  const Clock::duration time = graph.packages().place().count > 1 ? Clock::duration() : time_to_spend;
  median_sample(call, time);  // Compiles, and makes the signature hot.
  background::drain();
  const Sample sample = median_sample(call, time);
  Report report(graph, sample.start);
  for (const Timeline::Run& run : sample.call.timeline.runs) report.add(run);
  report.finish(sample.end, settings);
  return std::move(report.profile);
}

}  // namespace rabbet::jit
