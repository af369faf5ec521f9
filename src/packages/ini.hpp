#pragma once

// The one reader of both of CANN's .ini formats: vendors/config.ini, and the description of a chip.

#include <filesystem>
#include <string>
#include <vector>

namespace rabbet::packages {

/// Spaces, quotes, any kind of line end, UTF-16, a byte-order mark and the case of names make no difference.
class Ini {
 public:
  struct Entry {
    std::string section;
    std::string key;
    std::string value;
    int line;
  };

  /// Its errors leave it to the caller to name the file.
  explicit Ini(const std::filesystem::path& path);

  /// Null if the key is absent. An empty `section` matches all. Fails if the key has two different values.
  const Entry* find(std::string_view section, std::string_view key) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace rabbet::packages
