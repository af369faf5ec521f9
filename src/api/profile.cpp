#include "rabbet/profile.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"

namespace rabbet {

std::string to_string(const Profile& profile) {
  std::string text = fmt::format(
      "{:.1f} us a call, {:.1f} of them between kernels. "
      "The machine's limits: {:.0f} GFLOP/s, {:.0f} GB/s.\n\n"
      "        us  share  GFLOP/s     GB/s  limit  threads  chain  kind         nodes\n",
      profile.time * 1e6, profile.time_between_kernels * 1e6, profile.peak_flops / 1e9,
      profile.peak_bandwidth / 1e9);
  std::vector<Profile::Kernel> kernels = profile.kernels;
  std::ranges::stable_sort(kernels, std::greater(), &Profile::Kernel::time);
  for (const auto& [what, time, flops, bytes, threads] : kernels) {
    // A kernel that had no elements to compute has not run.
    const double per_second = time > 0 ? 1 / time : 0;
    const double least = std::max(flops / profile.peak_flops, bytes / profile.peak_bandwidth);
    text += fmt::format("{:10.1f} {:5.1f}% {:8.1f} {:8.1f} {:5.0f}% {:8} {:6}  {:<11}  {}\n", time * 1e6,
                        100 * time / profile.time, flops * per_second / 1e9, bytes * per_second / 1e9,
                        100 * least * per_second, threads, what.chain, what.kind,
                        join(what.nodes, ", ", std::identity()));
  }
  return text;
}

}  // namespace rabbet
