#include "rabbet/cache.hpp"

#include "jit/cache_admin.hpp"
#include "jit/settings.hpp"

namespace rabbet {

using Folder = std::optional<std::filesystem::path>;

std::vector<CachedModel> list_cache(const Folder& folder) {
  return jit::list_cache(jit::choose_cache_dir(folder));
}
std::vector<std::filesystem::path> verify_cache(const Folder& folder) {
  return jit::verify_cache(jit::choose_cache_dir(folder));
}

std::vector<CachedModel> prune_cache(std::int64_t max_bytes, const Folder& folder) {
  return jit::prune_cache(jit::choose_cache_dir(folder), max_bytes);
}

}  // namespace rabbet
