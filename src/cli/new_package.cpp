#include <array>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/package_commands.hpp"

namespace rabbet::cli {
namespace {

namespace fs = std::filesystem;

struct File {
  const char* path;
  const char* text;
};

/// The files of package_template/ and the plug-in headers, which CMakeLists.txt embeds.
constexpr auto files = std::to_array<File>({
#include "package_template.inc"
});

constexpr std::string_view name_mark = "@NAME@";

/// The name goes into C++, CMake, TOML, Python and ONNX as it is, so it must mean nothing in any of them.
bool is_plain(std::string_view name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return name.find_first_of(letters) == 0 && !name.ends_with('_') &&
         name.find_first_not_of(std::string(letters) + "0123456789_") == std::string_view::npos;
}

}  // namespace

void new_package(const std::string& name) {
  if (!is_plain(name))
    invalid_input(
        "expected a name such as my_ops: a letter, then letters and digits with any '_' between them; not "
        "'{}'",
        name);
  if (!fs::create_directory(name) && !fs::is_empty(name))
    invalid_input("'{}' already exists, and is not empty", name);
  for (const File& file : files) {
    const fs::path path = fs::path(name) / replace_all(file.path, name_mark, name);
    fs::create_directories(path.parent_path());
    if (!(std::ofstream(path) << replace_all(file.text, name_mark, name) << std::flush))
      invalid_input("cannot write '{}'", path.string());
  }
  fmt::print(
      "Wrote {0}/, which has the operator {0}.Scale. To build and test it:\n\n  pip install './{0}[test]'\n  "
      "pytest {0}\n",
      name);
}

}  // namespace rabbet::cli
