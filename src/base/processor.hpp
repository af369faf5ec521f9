#pragma once

// The two instructions that C++ has no word for.

#include <cstdint>

namespace rabbet {

/// Idles for a few cycles, between the turns of a loop that waits for another thread.
inline void relax_processor() {
#ifdef __aarch64__
  asm volatile("isb");  // `yield` takes no time on a core that runs one thread.
#else
  __builtin_ia32_pause();
#endif
}

/// A clock that ticks many times a microsecond, and is quicker to read than the system's.
inline std::uint64_t processor_ticks() {
#ifdef __aarch64__
  std::uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return __builtin_ia32_rdtsc();
#endif
}

}  // namespace rabbet
