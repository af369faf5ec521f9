#include "packages/elf_file.hpp"

#include <elf.h>

#include <algorithm>
#include <sstream>

#include "base/checked.hpp"
#include "base/git_lfs.hpp"
#include "base/mapped_file.hpp"
#include "base/text.hpp"
#include "rabbet/plugin.h"

namespace rabbet::packages {
namespace {

using Bytes = std::string_view;

constexpr const char* reinstall = "install the package again";

struct Defect : std::exception {
  explicit Defect(std::string reason, std::string mend = reinstall)
      : reason(std::move(reason)), mend(std::move(mend)) {}

  std::string reason;
  std::string mend;
};

Bytes part_of(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw Defect{"truncated: it ends before its contents do"};
  return bytes.substr(offset, size);
}

template <class T>
std::vector<T> array_in(Bytes bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
  return items;
}

template <class T>
T first_in(Bytes bytes) {
  return array_in<T>(part_of(bytes, 0, sizeof(T))).front();
}

std::string string_at(Bytes strings, std::uint64_t offset) {
  const Bytes rest = strings.substr(std::min<std::uint64_t>(offset, strings.size()));
  return std::string(rest.substr(0, rest.find('\0')));
}

std::string cpu_of(int machine) {
  return machine == EM_X86_64    ? "x86_64"
         : machine == EM_AARCH64 ? "aarch64"
                                 : fmt::format("machine {}", machine);
}

Defect wrong_architecture(std::string_view cpu) {
  return Defect{fmt::format("wrong architecture: it is for {}", cpu),
                fmt::format("install the build for {}", host_cpu)};
}

/// Lines of other kinds are for a later version.
Manifest parse_manifest(Bytes note) {
  Manifest manifest{first_in<std::uint32_t>(note)};
  std::istringstream lines(string_at(note, sizeof(std::uint32_t)));
  for (std::string line; std::getline(lines, line);) {
    std::string kind;
    std::string name;
    std::istringstream words(line);
    words >> kind >> name;
    Manifest::Entry entry{.has_all_phases = kind != "tiling"};
    if ((kind == "executor" && words >> entry.executor) ||
        ((kind == "operator" || kind == "tiling") && words >> entry.tiling_version))
      manifest.operators[name] = entry;
  }
  return manifest;
}

void read_notes(ElfFile& file, Bytes notes, std::int64_t alignment) {
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto note = first_in<Elf64_Nhdr>(notes);
    const std::int64_t start = round_up(std::int64_t{sizeof note} + note.n_namesz, alignment);
    if (note.n_type == RABBET_NOTE_MANIFEST && string_at(notes, sizeof note) == RABBET_NOTE_OWNER)
      file.manifest = parse_manifest(part_of(notes, start, note.n_descsz));
    notes.remove_prefix(std::min(round_up(start + note.n_descsz, alignment), std::ssize(notes)));
  }
}

void read_exports(ElfFile& file, Bytes symbols, Bytes strings) {
  file.exports.emplace();
  for (const Elf64_Sym& symbol : array_in<Elf64_Sym>(symbols)) {
    if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL)
      file.exports->insert(string_at(strings, symbol.st_name));
  }
}

void read_needs(ElfFile& file, Bytes entries, Bytes strings) {
  for (const Elf64_Dyn& entry : array_in<Elf64_Dyn>(entries)) {
    if (entry.d_tag == DT_NEEDED) file.needed.push_back(string_at(strings, entry.d_un.d_val));
    if (entry.d_tag == DT_RPATH) file.rpath = string_at(strings, entry.d_un.d_val);
    if (entry.d_tag == DT_RUNPATH) file.runpath = string_at(strings, entry.d_un.d_val);
  }
}

void read_into(ElfFile& file, Bytes bytes) {
  if (is_lfs_pointer(bytes)) throw Defect{lfs_problem, lfs_mend};
  if (!Bytes(ELFMAG).starts_with(bytes.substr(0, SELFMAG))) throw Defect{"not an ELF file"};
  const auto header = first_in<Elf64_Ehdr>(bytes);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
    throw wrong_architecture("a 32-bit or big-endian processor");

  const auto segments =
      array_in<Elf64_Phdr>(part_of(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_NOTE)
      read_notes(file, part_of(bytes, segment.p_offset, segment.p_filesz), segment.p_align == 8 ? 8 : 4);
  }
  // The loader maps a segment without looking whether the file has it, and crashes on reading it.
  for (const Elf64_Phdr& segment : segments) part_of(bytes, segment.p_offset, segment.p_filesz);

  const auto sections =
      array_in<Elf64_Shdr>(part_of(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  const auto contents = [&](const Elf64_Shdr& section) {
    return part_of(bytes, section.sh_offset, section.sh_size);
  };
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_link >= sections.size()) continue;
    if (section.sh_type == SHT_DYNSYM)
      read_exports(file, contents(section), contents(sections[section.sh_link]));
    if (section.sh_type == SHT_DYNAMIC)
      read_needs(file, contents(section), contents(sections[section.sh_link]));
  }
  if (cpu_of(header.e_machine) != host_cpu) throw wrong_architecture(cpu_of(header.e_machine));
  if (header.e_type != ET_DYN || !file.exports)
    throw Defect{"not a shared library with a table of symbols",
                 "link it with -shared, and keep its section headers"};
}

}  // namespace

bool Manifest::has_executor(std::string_view name) const {
  const auto is_named = [&](const auto& entry) { return entry.second.executor == name; };
  return !name.empty() && std::ranges::any_of(operators, is_named);
}

ElfFile ElfFile::read(const std::filesystem::path& path) {
  ElfFile file;
  try {
    const MappedFile mapped(path);
    read_into(file, as_text(mapped.bytes()));
  } catch (const Defect& defect) {
    file.defect = {path, defect.reason, defect.mend};
  } catch (const std::system_error& error) {
    file.defect = {path, "unreadable: " + error.code().message(), reinstall};
  }
  return file;
}

}  // namespace rabbet::packages
