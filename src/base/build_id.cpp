#include "base/build_id.hpp"

#include <link.h>

/// The linker defines this at the ELF header of the file that it is linking.
extern "C" const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));  // NOLINT

namespace rabbet {

// The linker's hash of the file is among its notes, which lie in the same segment as the header.
Digest build_id() {
  const auto* start = reinterpret_cast<const std::byte*>(&__ehdr_start);
  Hasher hash;
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(start + __ehdr_start.e_phoff), __ehdr_start.e_phnum)) {
    if (segment.p_type == PT_NOTE) hash(digest_of_bytes({start + segment.p_offset, segment.p_filesz}));
  }
  return hash.digest();
}

}  // namespace rabbet
