#include "fuzz/fuzzing.hpp"
#include "packages/elf_file.hpp"

void rabbet::fuzz(std::string_view bytes) {
  const std::filesystem::path path = scratch_folder() / "library.so";
  put_file(path, bytes);
  const auto file = packages::ElfFile::read(path);
  ensure(file.defect || file.exports, "a library that may be loaded has no symbols");
}
