#include "cli/reports.hpp"

#include "base/algorithm.hpp"

namespace rabbet::cli {
namespace {

/// The files of page/, joined by CMake. It ends within the element that holds the data.
constexpr std::string_view page_start =
#include "page.inc"
    ;

Json kernel_as_json(const Explanation::Kernel& kernel) {
  return {{"kind", kernel.kind}, {"chain", kernel.chain}, {"nodes", kernel.nodes}};
}

Json buffer_as_json(const Explanation::Buffer& buffer) {
  return {{"offset", buffer.offset},
          {"bytes", buffer.bytes},
          {"first_kernel", buffer.first_kernel},
          {"last_kernel", buffer.last_kernel},
          {"is_scratch", buffer.is_scratch}};
}

Json variant_as_json(const Explanation::Variant& variant) {
  return {{"guard", variant.guard},
          {"ends", variant.ends},
          {"next", variant.next ? Json(*variant.next) : Json()},
          {"bodies", variant.bodies},
          {"kernels", map_to_vector(variant.kernels, kernel_as_json)},
          {"buffers", map_to_vector(variant.buffers, buffer_as_json)},
          {"specializations", variant.specializations},
          {"hits", variant.hits},
          {"code_bytes", variant.code_bytes},
          {"arena_bytes", variant.arena_bytes}};
}

Json slice_as_json(const Explanation::Slice& slice) {
  return {{"start", slice.start},
          {"variants", map_to_vector(slice.variants, variant_as_json)},
          {"misses", slice.misses}};
}

Json timed_kernel_as_json(const Profile::Kernel& kernel) {
  Json json = kernel_as_json(kernel.what);
  json.update({{"seconds", kernel.time},
               {"flops", kernel.flops},
               {"bytes", kernel.bytes},
               {"threads", kernel.threads}});
  return json;
}

Json timed_buffer_as_json(const Profile::Buffer& buffer) {
  Json json = buffer_as_json(buffer.what);
  json.update({{"start", buffer.start}, {"end", buffer.end}});
  return json;
}

/// There can be a hundred thousand, so they go without keys.
Json event_as_row(const Profile::Event& event) {
  return {event.kernel, event.thread, event.start, event.end};
}

/// Only a "<" can end the element that the text is in, or open a comment there.
std::string as_script_text(const Json& json) {
  std::string text;
  for (const char character : to_text(json, /*indent=*/-1)) {
    if (character == '<') {
      text += "\\u003c";
    } else {
      text += character;
    }
  }
  return text;
}

}  // namespace

Json as_json(const Explanation& explanation) {
  return {{"slices", map_to_vector(explanation.slices, slice_as_json)}};
}

Json as_json(const Profile& profile) {
  return {{"seconds", profile.time},
          {"seconds_between_kernels", profile.time_between_kernels},
          {"peak_flops", profile.peak_flops},
          {"peak_bandwidth", profile.peak_bandwidth},
          {"kernels", map_to_vector(profile.kernels, timed_kernel_as_json)}};
}

Json as_trace(const Profile& profile) {
  constexpr double microseconds = 1e6;
  const auto event_as_json = [&](const Profile::Event& event) -> Json {
    const Explanation::Kernel& kernel = profile.kernels[event.kernel].what;
    return {{"name", kernel.nodes.empty() ? kernel.kind : kernel.nodes.front()},
            {"cat", kernel.kind},
            {"ph", "X"},
            {"ts", event.start * microseconds},
            {"dur", (event.end - event.start) * microseconds},
            {"pid", 0},
            {"tid", event.thread},
            {"args", kernel_as_json(kernel)}};
  };
  return {{"traceEvents", map_to_vector(profile.events, event_as_json)}, {"displayTimeUnit", "ns"}};
}

std::string as_page(const std::string& model, const Explanation& explanation, const Profile* profile) {
  Json data = as_json(explanation);
  data["model"] = model;
  if (profile != nullptr) {
    data["profile"] = as_json(*profile);
    data["profile"]["events"] = map_to_vector(profile->events, event_as_row);
    data["profile"]["buffers"] = map_to_vector(profile->buffers, timed_buffer_as_json);
  }
  return fmt::format("{}{}</script>\n", page_start, as_script_text(data));
}

}  // namespace rabbet::cli
