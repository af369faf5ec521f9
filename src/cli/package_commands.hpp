#pragma once

// The subcommands for operator packages. Their flags are in main.cpp, with the others'.

#include <optional>
#include <string>
#include <vector>

#include "rabbet/tiling.hpp"

namespace rabbet::cli {

struct SearchArguments {
  std::string name;  ///< Of the operator, for `which`.
  bool cann = false;
  bool json = false;
};

/// Lists the packages in the order of their priority, with their operators.
void list_packages(const SearchArguments& arguments);
/// Says which library serves an operator, and why the others do not. Fails if none does.
void which(const SearchArguments& arguments);

struct TileArguments {
  std::string name;
  std::string library;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> attributes;
  std::string platform = "host";
  std::optional<std::int64_t> cores;
  std::optional<std::string> compile_text;
  tiling::Context context;  ///< What needs no parsing.
  bool json = false;
};

/// Runs an operator's tiling function, and prints the result.
void tile(const TileArguments& arguments);

/// Writes the sources of a working package to the new folder `name`.
void new_package(const std::string& name);

}  // namespace rabbet::cli
