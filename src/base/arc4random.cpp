// Debian's LLVM names temporary files with this function, which alone would make a wheel need glibc 2.36. The
// definition is hidden, so nothing else in the process sees it.

#include <sys/random.h>

#include <cstdint>

extern "C" std::uint32_t arc4random() noexcept {
  std::uint32_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) __builtin_trap();
  return bits;
}
