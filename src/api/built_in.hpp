#pragma once

// What `rabbet which` asks of the library itself.

#include <filesystem>
#include <string_view>

#include "rabbet/error.hpp"

namespace rabbet {

/// Whether Rabbet compiles this operator, such as "Add" or "com.microsoft.Gelu", without any package.
RABBET_API bool generates(std::string_view name);

RABBET_API std::filesystem::path library_path();

}  // namespace rabbet
