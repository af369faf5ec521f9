#pragma once

// A clone made without Git LFS has a few lines of text in place of each large file.

#include <string_view>

namespace rabbet {

inline bool is_lfs_pointer(std::string_view contents) {
  return contents.starts_with("version https://git-lfs.");
}

inline constexpr const char* lfs_problem = "this is a Git LFS pointer, not the file that it stands for";
inline constexpr const char* lfs_mend = "run 'git lfs pull'";

}  // namespace rabbet
