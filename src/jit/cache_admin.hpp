#pragma once

// The disk cache as a whole: what is in it, and keeping it within its size.

#include "rabbet/cache.hpp"

namespace rabbet::jit {

// The files in a model's folder. The label has the target on its first line, and then the model's path.
inline constexpr const char* label_name = "label";
inline constexpr const char* variant_suffix = ".variant";
inline constexpr const char* weights_suffix = ".weights";

/// Nothing, if the folder cannot be read.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

std::vector<CachedModel> list_cache(const std::filesystem::path& cache);
std::vector<std::filesystem::path> verify_cache(const std::filesystem::path& cache);
/// Also removes the drafts that killed processes left behind.
std::vector<CachedModel> prune_cache(const std::filesystem::path& cache, std::int64_t max_bytes,
                                     const std::filesystem::path& spared = {});

}  // namespace rabbet::jit
