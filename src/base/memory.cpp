#include "base/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "base/checked.hpp"

namespace rabbet {
namespace {

[[noreturn]] void out_of_memory(std::int64_t count) {
  fail(ErrorKind::OutOfMemory, "out of memory: cannot allocate {} bytes", count);
}

std::byte* align_up(void* memory, std::int64_t alignment) {
  const auto misalignment =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(memory)) & (alignment - 1);
  return static_cast<std::byte*>(memory) + ((alignment - misalignment) & (alignment - 1));
}

}  // namespace

std::shared_ptr<std::byte> allocate_bytes(std::int64_t count) {
  try {
    // One allocation holds the reference count and the bytes.
    auto block =
        std::make_shared_for_overwrite<std::byte[]>(checked_add(count, cache_line));  // NOLINT(*-c-arrays)
    std::byte* start = align_up(block.get(), cache_line);
    return {std::move(block), start};
  } catch (const std::bad_alloc&) {
    out_of_memory(count);
  }
}

std::shared_ptr<std::byte> allocate_pages(std::int64_t count) {
  const auto mapped = static_cast<std::size_t>(std::max<std::int64_t>(count, 1));
  void* memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) out_of_memory(count);
  return {static_cast<std::byte*>(memory), [mapped](std::byte* start) { munmap(start, mapped); }};
}

void prefault(std::byte* pages, std::int64_t count) {
  std::byte* first = align_up(pages, sysconf(_SC_PAGESIZE));
  if (first < pages + count) madvise(first, pages + count - first, MADV_POPULATE_WRITE);
}

}  // namespace rabbet
