#include "packages/dependencies.hpp"

#include <fmt/core.h>

#include <set>

#include "base/algorithm.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "packages/elf_file.hpp"

namespace rabbet::packages {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

Paths folders_in(std::string_view list, const fs::path& origin = {}) {
  Paths folders;
  for (std::string& entry : split(list, ':')) {
    for (const std::string_view token : {"${ORIGIN}", "$ORIGIN"}) {
      if (entry.starts_with(token)) entry.replace(0, token.size(), origin.string());
    }
    if (!entry.empty()) folders.emplace_back(entry);
  }
  return folders;
}

/// Every format of the cache holds the libraries' paths as C strings.
Paths cached_folders(const std::string& name) {
  const fs::path file = "/etc/ld.so.cache";
  const std::string cache = fs::exists(file) ? read_file(file) : "";
  const std::string ending = '/' + name + '\0';
  Paths folders;
  for (auto end = cache.find(ending); end != std::string::npos; end = cache.find(ending, end + 1)) {
    const std::size_t start = cache.rfind('\0', end) + 1;
    folders.emplace_back(cache.substr(start, end - start));
  }
  return folders;
}

void visit(const fs::path& root, const fs::path& library, Paths inherited, std::set<std::string>& seen,
           Dependencies& result) {
  const ElfFile file = ElfFile::read(library);
  if (file.runpath.empty()) append(inherited, folders_in(file.rpath, library.parent_path()));
  Paths added;
  for (const std::string& name : file.needed) {
    if (!seen.insert(name).second) continue;
    if (const auto found = find_library(name, file.runpath.empty() ? inherited : Paths(),
                                        folders_in(file.runpath, library.parent_path()))) {
      added.push_back(*found);
    } else if (!result.missing) {
      result.missing = {
          root, fmt::format("missing dependency: {}, which {} needs", name, library.filename().string()),
          "install that library, or add its folder to LD_LIBRARY_PATH"};
    }
  }
  append(result.found, added);
  for (const fs::path& dependency : added) visit(root, dependency, inherited, seen, result);
}

}  // namespace

std::optional<fs::path> find_library(const std::string& name, Paths first, const Paths& then) {
  append(first, folders_in(environment("LD_LIBRARY_PATH").value_or("")));
  append(first, then);
  append(first, cached_folders(name));
  append(first, folders_in(fmt::format("/usr/lib/{}-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib", host_cpu)));
  for (const fs::path& folder : first) {
    const fs::path path = folder / name;
    std::error_code unreadable;
    if (fs::exists(path, unreadable)) return fs::absolute(path);
  }
  return std::nullopt;
}

Dependencies dependencies_of(const fs::path& library) {
  Dependencies result;
  std::set<std::string> seen;
  visit(library, library, {}, seen, result);
  return result;
}

}  // namespace rabbet::packages
