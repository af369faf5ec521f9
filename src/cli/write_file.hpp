#pragma once

#include <filesystem>
#include <string_view>

namespace rabbet::cli {

/// Replaces the file whole, or leaves it as it was.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace rabbet::cli
