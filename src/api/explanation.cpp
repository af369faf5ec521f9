#include "rabbet/explanation.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"

namespace rabbet {
namespace {

std::string section(std::string_view indent, std::string_view title, const std::vector<std::string>& lines) {
  if (lines.empty()) return {};
  return fmt::format("{}{}:\n{}", indent, title, join(lines, "", [&](const std::string& line) {
                       return fmt::format("{}  {}\n", indent, line);
                     }));
}

std::string to_string(const Explanation::Variant& variant, int number) {
  const auto kernels = map_to_vector(variant.kernels, [](const Explanation::Kernel& kernel) {
    return fmt::format("chain {:<3} {:<11} {}", kernel.chain, kernel.kind,
                       join(kernel.nodes, ", ", std::identity()));
  });
  return fmt::format("  variant {}{}: {} hit{}, {} bytes of code, an arena of {} bytes\n", number,
                     variant.pinned ? " (pinned)" : "", variant.hits, variant.hits == 1 ? "" : "s",
                     variant.code_bytes, variant.arena_bytes) +
         section("    ", "guard", variant.guard) + section("    ", "ends because", variant.ends) +
         section("    ", "specialised for", variant.specializations) + section("    ", "kernels", kernels);
}

}  // namespace

std::string to_string(const Explanation& explanation) {
  if (explanation.slices.empty()) return "Nothing is compiled yet: the first call does that.\n";
  std::string text;
  for (const int number : count_to(explanation.slices.size())) {
    const Explanation::Slice& slice = explanation.slices[number];
    text += fmt::format("slice {}, from {}\n", number, slice.start);
    for (const int variant : count_to(slice.variants.size()))
      text += to_string(slice.variants[variant], variant);
    text += section("  ", "misses", slice.misses);
  }
  return text;
}

}  // namespace rabbet
