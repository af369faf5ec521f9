#include "jit/cache_admin.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "jit/cache_files.hpp"

namespace rabbet::jit {
namespace {

namespace fs = std::filesystem;

/// No write takes this long.
constexpr std::chrono::hours draft_lifetime{1};

bool starts_with_digest(const fs::path& path) {
  return std::min(path.filename().string().find_first_not_of("0123456789abcdef"),
                  path.filename().string().size()) == 2 * sizeof(Digest);
}

bool is_draft(const fs::path& path) { return path.filename().string().starts_with(draft_prefix); }

// The user may have pointed the cache at a folder that holds other things.

std::vector<fs::path> model_folders(const fs::path& cache) {
  std::vector<fs::path> folders = files_in(cache);
  std::erase_if(folders, [](const fs::path& folder) {
    std::error_code gone;
    return !starts_with_digest(folder) || folder.has_extension() ||
           !fs::is_directory(fs::symlink_status(folder, gone));
  });
  return folders;
}

std::vector<fs::path> own_files(const fs::path& folder) {
  std::vector<fs::path> files = files_in(folder);
  std::erase_if(files, [](const fs::path& file) {
    const bool is_entry = starts_with_digest(file) &&
                          (file.extension() == variant_suffix || file.extension() == weights_suffix);
    return !is_entry && !is_draft(file) && file.filename() != label_name;
  });
  return files;
}

CachedModel describe(const fs::path& folder) {
  std::error_code gone;
  CachedModel model{.folder = folder,
                    .last_used = std::chrono::file_clock::to_sys(fs::last_write_time(folder, gone))};
  for (const fs::path& file : own_files(folder)) {
    const auto size = fs::file_size(file, gone);
    model.bytes += gone ? 0 : static_cast<std::int64_t>(size);
    model.variants += file.extension() == variant_suffix ? 1 : 0;
  }
  if (const auto label = read_cache_file(folder / label_name)) {
    const std::string_view text = as_text(label->contents);
    model.target = text.substr(0, text.find('\n'));
    model.model = text.substr(text.find('\n') + 1);
  }
  return model;
}

}  // namespace

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error))
    files.push_back(entry->path());
  std::ranges::sort(files);
  return files;
}

std::vector<CachedModel> list_cache(const fs::path& cache) {
  std::vector<CachedModel> models;
  for (const fs::path& folder : model_folders(cache)) {
    if (CachedModel model = describe(folder); model.bytes > 0) models.push_back(std::move(model));
  }
  std::ranges::sort(models, std::greater(), &CachedModel::last_used);
  return models;
}

std::vector<fs::path> verify_cache(const fs::path& cache) {
  std::vector<fs::path> damaged;
  for (const fs::path& folder : model_folders(cache)) {
    for (const fs::path& file : own_files(folder)) {
      if (!is_draft(file) && !read_cache_file(file)) damaged.push_back(file);
    }
  }
  return damaged;
}

std::vector<CachedModel> prune_cache(const fs::path& cache, std::int64_t max_bytes, const fs::path& spared) {
  std::vector<CachedModel> removed;
  std::int64_t total = 0;
  for (CachedModel& model : list_cache(cache)) {
    total += model.bytes;
    const bool goes = total > max_bytes && model.folder != spared;
    std::error_code gone;
    for (const fs::path& file : own_files(model.folder)) {
      const bool is_stale = is_draft(file) && fs::last_write_time(file, gone) <
                                                  fs::file_time_type::clock::now() - draft_lifetime;
      if (goes || is_stale) fs::remove(file, gone);
    }
    if (!goes || !own_files(model.folder).empty()) continue;
    fs::remove(model.folder, gone);
    removed.push_back(std::move(model));
  }
  return removed;
}

}  // namespace rabbet::jit
