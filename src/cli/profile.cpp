#include <fstream>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace rabbet::cli {
namespace {

Json kernel_as_json(const Profile::Kernel& kernel) {
  Json json = as_json(kernel.what);
  json.update({{"seconds", kernel.time},
               {"flops", kernel.flops},
               {"bytes", kernel.bytes},
               {"threads", kernel.threads}});
  return json;
}

/// In Chrome's Trace Event Format, which counts microseconds.
void write_trace(const Profile& profile, const std::string& path) {
  const auto event_as_json = [&](const Profile::Event& event) -> Json {
    const Explanation::Kernel& kernel = profile.kernels[event.kernel].what;
    return {{"name", kernel.nodes.empty() ? kernel.kind : kernel.nodes.front()},
            {"cat", kernel.kind},
            {"ph", "X"},
            {"ts", event.start * 1e6},
            {"dur", (event.end - event.start) * 1e6},
            {"pid", 0},
            {"tid", event.thread},
            {"args", as_json(kernel)}};
  };
  std::ofstream file(path);
  file << to_text({{"traceEvents", map_to_vector(profile.events, event_as_json)}, {"displayTimeUnit", "ns"}});
  if (!file.flush()) invalid_input("cannot write '{}': {}", path, std::generic_category().message(errno));
}

}  // namespace

void profile(const ProfileArguments& arguments) {
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  NamedTensors named = gather_inputs(model, arguments.call);
  add_fixed_inputs(model, named);
  model.run(named);
  const Profile report = model.profile(in_order(model, named));
  if (!arguments.trace.empty()) write_trace(report, arguments.trace);
  if (arguments.json) {
    print_json({{"seconds", report.time},
                {"seconds_between_kernels", report.time_between_kernels},
                {"peak_flops", report.peak_flops},
                {"peak_bandwidth", report.peak_bandwidth},
                {"kernels", map_to_vector(report.kernels, kernel_as_json)}});
    return;
  }
  fmt::print("{}", to_string(report));
}

}  // namespace rabbet::cli
