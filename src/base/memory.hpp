#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace rabbet {

inline constexpr std::int64_t cache_line = 64;

/// Uninitialised memory that starts on a cache line, from the heap. Suits what is freed soon, like outputs.
std::shared_ptr<std::byte> allocate_bytes(std::int64_t count);

/// Zeroed memory straight from the system, in huge pages where it is large enough, and returned to the
/// system when freed. Suits what is kept and streamed through, like weights and arenas.
std::shared_ptr<std::byte> allocate_pages(std::int64_t count);

}  // namespace rabbet
