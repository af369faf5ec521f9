#pragma once

#include <filesystem>
#include <memory>

namespace rabbet::packages {

/// Loads the file that is at the path now, even if an earlier one is still in use. Its symbols are bound at
/// once, and no other library sees them. Throws the loader's reason. The last owner closes it.
std::shared_ptr<void> open_library(const std::filesystem::path& path);

/// For a name among the library's own exports, which the loader looks at before its dependencies'.
void* find_symbol(const std::shared_ptr<void>& library, const std::string& name);

/// The folder of librabbet.so, as found from this code: which is in a library there, in a program that has
/// loaded it, or in a program in its bin/.
std::filesystem::path installation_folder();

}  // namespace rabbet::packages
