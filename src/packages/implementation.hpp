#pragma once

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

/// One package's entry for an operator.
struct Implementation {
  std::span<const RabbetPort> inputs() const { return {table.inputs, table.input_count}; }
  std::span<const RabbetPort> outputs() const { return {table.outputs, table.output_count}; }
  std::span<const char* const> attributes() const { return {table.attributes, table.attribute_count}; }
  std::span<const RabbetKernel> kernels() const { return {table.kernels, table.kernel_count}; }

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

/// Loads a library, and checks its table against its manifest.
std::vector<Implementation> load_operators(const std::string& package, const std::filesystem::path& path,
                                           const Manifest& manifest);

std::optional<Implementation> find_among(std::span<const Implementation> operators, std::string_view name);

}  // namespace rabbet::packages
