#include "packages/library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include "base/error.hpp"

namespace rabbet::packages {
namespace {

/// Asked for a name that it knows, the loader returns the library that it has, without a look at the file. So
/// a path that is in use is spelt in a way that is this file's own: its inode in binary, as "./" and ".//".
std::string spelling_of(const std::filesystem::path& path) {
  void* in_use = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (in_use == nullptr) return path;
  dlclose(in_use);
  struct stat status{};
  stat(path.c_str(), &status);
  std::string folder = path.parent_path() / "";
  for (ino_t bits = status.st_ino; bits != 0; bits /= 2) folder += bits % 2 == 0 ? "./" : ".//";
  return folder + path.filename().string();
}

}  // namespace

std::shared_ptr<void> open_library(const std::filesystem::path& path) {
  void* handle = dlopen(spelling_of(std::filesystem::absolute(path)).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail(ErrorKind::Unsupported, "the library '{}': {}", path.string(), dlerror());
  return {handle, dlclose};
}

void* find_symbol(const std::shared_ptr<void>& library, const std::string& name) {
  void* address = dlsym(library.get(), name.c_str());
  if (address == nullptr) unsupported("a library in which the loader does not find {}", name);
  return address;
}

std::filesystem::path installation_folder() {
  static const std::filesystem::path folder = [] {
    Dl_info info{};
    link_map* module = nullptr;
    dladdr1(&folder, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
    if (void* engine = *module->l_name == '\0' ? dlopen("librabbet.so", RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
      dlinfo(engine, RTLD_DI_LINKMAP, static_cast<void*>(&module));
      dlclose(engine);
    }
    const bool is_program = *module->l_name == '\0';
    std::error_code gone;
    const auto parent =
        std::filesystem::canonical(is_program ? "/proc/self/exe" : module->l_name, gone).parent_path();
    return is_program ? parent.parent_path() : parent;
  }();
  return folder;
}

}  // namespace rabbet::packages
