// Prints one of the limits that the benchmarks are held against.

#include <iostream>

#include "base/limits.hpp"

int main(int argc, char** argv) {
  const std::string_view what = argc > 1 ? argv[1] : "";
  if (argc == 3 && (what == "fma" || what == "fma-avx2")) {
    const auto platform = rabbet::Platform::named(what == "fma" ? "" : "avx2");
    std::cout << rabbet::measure_peak(platform, std::stoi(argv[2])) << '\n';
  } else if (argc == 4 && what == "read") {
    std::cout << rabbet::measure_bandwidth(std::stoll(argv[3]), std::stoi(argv[2])) << '\n';
  } else {
    std::cerr << "usage: rabbet_peak fma THREADS         f32 FLOPs a second, on the widest vectors\n"
                 "       rabbet_peak fma-avx2 THREADS    the same on 256 bits\n"
                 "       rabbet_peak read THREADS BYTES  bytes a second, from a working set of this size\n";
    return 2;
  }
}
