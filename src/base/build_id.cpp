#include "base/build_id.hpp"

#include <link.h>

#include <algorithm>

namespace rabbet {
namespace {

/// Hashes the notes of the loaded file that holds this function, and passes over the others.
int hash_own_notes(dl_phdr_info* file, std::size_t, void* hasher) {
  const std::span segments(file->dlpi_phdr, file->dlpi_phnum);
  const ElfW(Addr) here = reinterpret_cast<ElfW(Addr)>(&hash_own_notes) - file->dlpi_addr;
  if (std::ranges::none_of(segments,
                           [&](const auto& segment) { return here - segment.p_vaddr < segment.p_memsz; }))
    return 0;
  for (const auto& segment : segments) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* start = reinterpret_cast<const std::byte*>(file->dlpi_addr + segment.p_vaddr);
    if (segment.p_type == PT_NOTE)
      (*static_cast<Hasher*>(hasher))(digest_of_bytes({start, segment.p_filesz}));
  }
  return 1;
}

}  // namespace

// The linker's hash of the file is among its notes. The loader is asked for them, since patchelf moves them.
Digest build_id() {
  Hasher hasher;
  dl_iterate_phdr(hash_own_notes, &hasher);
  return hasher.digest();
}

}  // namespace rabbet
