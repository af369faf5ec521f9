#include "packages/search_path.hpp"

#include <set>

#include "base/algorithm.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "packages/dependencies.hpp"
#include "packages/elf_file.hpp"
#include "packages/ini.hpp"
#include "packages/library.hpp"

namespace rabbet::packages {
namespace {

namespace fs = std::filesystem;
using Origin = Package::Origin;

constexpr std::string_view library_in_package = "op_api/lib/libcust_opapi.so";

/// A link that leads nowhere is there too: it is a broken library, and not an absent one.
std::optional<fs::path> if_there(const fs::path& path) {
  std::error_code error;
  return fs::symlink_status(path, error).type() != fs::file_type::not_found ? std::optional(path)
                                                                            : std::nullopt;
}

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

fs::path absolute_folder(const fs::path& folder) { return (fs::absolute(folder) / "").parent_path(); }

std::optional<fs::path> tiling_library_in(const fs::path& folder) {
  const std::vector<std::pair<const char*, std::vector<const char*>>> kinds{
      {"op_master", {"libopmaster.so"}}, {"op_tiling", {"libcust_opmaster_rt2.0.so", "liboptiling.so"}}};
  for (const auto& [kind, names] : kinds) {
    for (const fs::path& place : {folder / kind / "lib/linux" / host_cpu, folder / kind}) {
      for (const char* name : names) {
        if (auto found = if_there(place / name)) return found;
      }
    }
  }
  return std::nullopt;
}

class Discovery {
 public:
  explicit Discovery(Installation installation) : path_{installation} {}

  SearchPath run() && {
    const std::string prefix = is_cann() ? "ASCEND_" : "RABBET_";
    const auto root = environment((prefix + "OPP_PATH").c_str());
    add_listed_in(prefix + "CUSTOM_OPP_PATH", Origin::Custom);
    if (root) add_vendors(absolute_folder(*root), prefix + "OPP_PATH");
    const fs::path built_in = root ? absolute_folder(*root) / "built-in" : "";
    if (is_cann()) {
      add_cann_libraries(root ? package_in(built_in, Origin::BuiltIn).tiling_library : std::nullopt);
    } else {
      add_listed_in("RABBET_PIP_OPP_PATH", Origin::Pip);
      if (is_folder(built_in)) add(built_in, Origin::BuiltIn, "remove the folder");
      path_.packages.push_back({"built-in", Origin::Linked});
      if (const auto mpi = if_there(installation_folder() / "librabbet_mpi.so"))
        path_.packages.push_back({"mpi", Origin::BuiltIn, mpi});
    }
    return std::move(path_);
  }

 private:
  bool is_cann() const { return path_.installation == Installation::Cann; }

  Package package_in(const fs::path& folder, Origin origin) const {
    return {folder.filename().string(), origin, if_there(folder / library_in_package),
            tiling_library_in(is_cann() ? folder / "op_impl/ai_core/tbe" : folder)};
  }

  void add(const fs::path& folder, Origin origin, const std::string& how_to_remove) {
    if (!seen_.insert(folder).second) return;
    const Package package = package_in(folder, origin);
    if (package.library || package.tiling_library) {
      path_.packages.push_back(package);
    } else if (is_folder(folder)) {
      path_.problems.push_back({folder / library_in_package, "absent: the package has no library",
                                "install it there, or " + how_to_remove});
    } else {
      path_.problems.push_back(
          {folder, "absent: there is no such folder", "install the package, or " + how_to_remove});
    }
  }

  void add_listed_in(const std::string& variable, Origin origin) {
    const auto list = environment(variable.c_str());
    if (!list) return;
    for (const std::string& entry : split(*list, ':')) {
      if (trim(entry).empty()) {
        path_.problems.push_back({"$" + variable, "an empty entry is skipped", "remove the extra ':'"});
      } else {
        add(absolute_folder(entry), origin, "take it out of " + variable);
      }
    }
  }

  std::vector<std::string> read_priority(const fs::path& config) {
    std::string reason = "it has no load_priority key";
    try {
      const Ini ini(config);
      if (const Ini::Entry* entry = ini.find("", "load_priority"))
        return entry->value.empty() ? std::vector<std::string>() : split(entry->value, ',');
    } catch (const Error& error) {
      reason = error.what();
    }
    path_.problems.push_back(
        {config, "no vendor is used: " + reason, "give it one line such as load_priority=a,b"});
    return {};
  }

  void add_vendors(const fs::path& root, const std::string& variable) {
    if (!is_folder(root))
      path_.problems.push_back({root, "absent: there is no such folder", "correct " + variable});
    const fs::path vendors = root / "vendors";
    if (!is_folder(vendors)) return;
    const fs::path config = vendors / "config.ini";
    path_.config = if_there(config);
    for (const std::string& name : read_priority(config)) {
      if (trim(name).empty()) {
        path_.problems.push_back({config, "an empty entry is skipped", "remove the extra ','"});
      } else {
        add(absolute_folder(vendors / trim(name)), Origin::Vendor, "take it out of load_priority");
      }
    }
    std::error_code unreadable;
    for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(vendors, unreadable), {})) {
      if (is_folder(folder) && !seen_.contains(folder))
        path_.unlisted.push_back(package_in(folder, Origin::Vendor));
    }
  }

  void add_cann_libraries(const std::optional<fs::path>& tiling_library) {
    const auto home = environment("ASCEND_HOME_PATH");
    for (const std::string_view part : {"_math", "_nn", "_cv", "_transformer", "_legacy", ""}) {
      const std::string name = fmt::format("libopapi{}.so", part);
      auto library = find_library(name);
      if (!library && home) library = if_there(absolute_folder(*home) / "lib64" / name);
      if (library) path_.packages.push_back({"built-in", Origin::BuiltIn, library, tiling_library});
    }
  }

  SearchPath path_;
  std::set<fs::path> seen_;
};

}  // namespace

std::string_view to_string(Origin origin) {
  constexpr std::array names{"custom path", "vendor", "pip", "installation", "part of Rabbet"};
  return names[static_cast<std::size_t>(origin)];
}

Problem as_unlisted(const Package& vendor) {
  return {vendor.library ? *vendor.library : *vendor.tiling_library,
          "unlisted vendor: load_priority leaves it out",
          fmt::format("add {} to load_priority in vendors/config.ini", vendor.name)};
}

SearchPath SearchPath::from_environment(Installation installation) { return Discovery(installation).run(); }

}  // namespace rabbet::packages
