#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace rabbet {

inline constexpr std::int64_t cache_line = 64;
inline constexpr std::int64_t page_bytes = 4096;

/// Uninitialised memory that starts on a cache line, from the heap. Suits what is freed soon, like outputs.
std::shared_ptr<std::byte> allocate_bytes(std::int64_t count);

/// Zeroed memory straight from the system, and returned to it when freed. Suits weights and arenas. It does
/// not ask for huge pages: prefetching leaves them 0 to 4% to gain, and in a virtual machine their first
/// touch can take five times as long for each byte, which a first call pays for.
std::shared_ptr<std::byte> allocate_pages(std::int64_t count);

/// Has the system supply the first `count` bytes of such memory now, in one step and not a fault for each
/// page.
void prefault(std::byte* pages, std::int64_t count);

}  // namespace rabbet
