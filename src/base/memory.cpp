#include "base/memory.hpp"

#include <sys/mman.h>

#include <new>

#include "base/checked.hpp"

namespace rabbet {
namespace {

constexpr std::int64_t huge_page = std::int64_t{2} << 20;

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
  if (count >= 16 * huge_page) return allocate_pages(count);  // The heap would map it anyway, in small pages.
  try {
    // One allocation holds the reference count and the bytes.
    auto block = std::make_shared_for_overwrite<std::byte[]>(count + cache_line);  // NOLINT(*-c-arrays)
    std::byte* start = align_up(block.get(), cache_line);
    return {std::move(block), start};
  } catch (const std::bad_alloc&) {
    out_of_memory(count);
  }
}

std::shared_ptr<std::byte> allocate_pages(std::int64_t count) {
  const bool huge = count >= huge_page / 2;
  const std::int64_t used = huge ? round_up(count, huge_page) : count + 1;
  const auto mapped = static_cast<std::size_t>(huge ? checked_add(used, huge_page) : used);
  void* memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) out_of_memory(count);
  std::byte* start = align_up(memory, huge ? huge_page : cache_line);
  if (huge) madvise(start, used, MADV_HUGEPAGE);
  return {start, [memory, mapped](std::byte*) { munmap(memory, mapped); }};
}

}  // namespace rabbet
