#pragma once

#include <filesystem>
#include <string>

namespace rabbet::packages {

/// Why a folder or a library cannot serve, and what to do about it.
struct Problem {
  std::string text() const { return "'" + path.string() + "': " + reason + ". To mend it, " + mend; }

  std::filesystem::path path;
  std::string reason;
  std::string mend;
};

}  // namespace rabbet::packages
