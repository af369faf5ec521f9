#pragma once

#include "rabbet/explanation.hpp"

namespace rabbet {

/// Where the time of one call went. Times are in seconds.
struct Profile {
  struct Kernel {
    Explanation::Kernel what;
    double time = 0;   ///< The mean over its threads.
    double flops = 0;  ///< Two for each term of a sum of products, as computed: Winograd has fewer.
    double bytes = 0;  ///< Read and written, but for what stays within its chain.
    std::int64_t threads = 1;
  };

  /// One run of a kernel, on some of its rows or columns.
  struct Event {
    std::int64_t kernel = 0;
    std::int64_t thread = 0;
    double start = 0;
    double end = 0;
  };

  /// The life of a temporary, in one run of its slice.
  struct Buffer {
    Explanation::Buffer what;  ///< Its kernels are positions among the profile's.
    double start = 0;
    double end = 0;
  };

  std::vector<Kernel> kernels;  ///< In the order in which they run.
  std::vector<Event> events;
  std::vector<Buffer> buffers;
  double time = 0;
  double time_between_kernels = 0;  ///< In which no thread was in one.

  // The machine's limits for the model's threads, measured after the call.
  double peak_flops = 0;
  double peak_bandwidth = 0;  ///< For as many bytes as the weights and arena of the largest slice.
};

/// A table of the kernels, the slowest first.
RABBET_API std::string to_string(const Profile& profile);

}  // namespace rabbet
