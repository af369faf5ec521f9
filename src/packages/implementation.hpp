#pragma once

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "rabbet/plugin.h"

namespace rabbet::packages {

inline constexpr const char* entry_point = "rabbet_package";

struct Manifest;

/// A copy of a package's struct, in which the fields that an older package lacks are zero.
template <class Struct>
Struct widened(const Struct* given) {
  Struct copy{};
  if (given != nullptr) std::memcpy(&copy, given, std::min(given->struct_size, sizeof copy));
  return copy;
}

/// One package's entry for an operator.
struct Implementation {
  std::span<const RabbetPort> inputs() const { return {table.inputs, table.input_count}; }
  std::span<const RabbetPort> outputs() const { return {table.outputs, table.output_count}; }
  std::span<const char* const> attributes() const { return {table.attributes, table.attribute_count}; }
  std::span<const RabbetKernel> kernels() const { return {table.kernels, table.kernel_count}; }
  /// Whether each input, output and attribute has one.
  bool has_names() const;

  std::string package;
  RabbetOperator table;
  Digest build;                         ///< Of the library's file.
  std::shared_ptr<const void> library;  ///< Keeps all that the table points to in memory.
};

/// What serves an operator. The two are the same unless a tiling library has replaced the tiling.
struct Served {
  Implementation main;
  Implementation tiler;
};

/// The operators of the package that is linked into Rabbet.
std::vector<Implementation> builtin_operators();
std::optional<Implementation> find_builtin(std::string_view name);

/// A library that is loaded, and has a table of its manifest's ABI version.
struct OpenPackage {
  OpenPackage(const std::string& package, std::filesystem::path file, const Manifest& manifest);

  [[noreturn]] void refuse(std::string_view reason) const;

  std::filesystem::path path;
  RabbetPackage table{};
  Implementation common{};  ///< What all its operators share.
};

std::vector<Implementation> operators_in(std::span<const RabbetOperator* const> tables,
                                         Implementation common);

/// Loads a library, and checks its table against its manifest.
std::vector<Implementation> load_operators(const std::string& package, const std::filesystem::path& path,
                                           const Manifest& manifest);

std::optional<Implementation> find_among(std::span<const Implementation> operators, std::string_view name);

}  // namespace rabbet::packages
