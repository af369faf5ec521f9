// On its own, because it is compiled for AVX2, which every target has: a start from the disk cache is mostly
// this.

#include "base/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rabbet {

Digest digest_of_bytes(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.high = hash.high64, .low = hash.low64};
}

}  // namespace rabbet
