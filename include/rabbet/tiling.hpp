#pragma once

// What a package's parse and tiling functions are given, and what they give back, as plain values.

#include <optional>

#include "rabbet/attribute.hpp"

namespace rabbet::tiling {

using Bytes = std::vector<std::byte>;

/// Sizes are in bytes. What a processor lacks is 0.
struct Platform {
  std::string name;
  std::string family;
  std::int64_t cores = 0;  ///< How many blocks run at once.
  std::int64_t cube_cores = 0;
  std::int64_t vector_cores = 0;
  std::int64_t vector_bytes = 0;
  std::int64_t vector_registers = 0;
  std::int64_t ub_bytes = 0;  ///< The unified buffer, or a CPU's private cache.
  std::int64_t l1_bytes = 0;
  std::int64_t l0a_bytes = 0;
  std::int64_t l0b_bytes = 0;
  std::int64_t l0c_bytes = 0;
  std::int64_t l2_bytes = 0;
};

/// An input or an output.
struct Argument {
  DType dtype = DType::F32;
  Dims shape;
  std::string format = "ND";
  std::optional<Dims> stored_shape;  ///< Where it differs.
  std::optional<std::string> stored_format;
  std::optional<Bytes> values;  ///< The elements of a constant input.
};

/// For each argument that the operator declares, its instances: none if it is left out, many if it repeats.
using Arguments = std::vector<std::vector<Argument>>;

struct ParseContext {
  std::optional<std::string> text;  ///< Without one, the operator's own.
  Platform platform;
};

struct Context {
  std::string node_name;
  std::int64_t opset = 1;
  Arguments inputs;
  Arguments outputs;
  Attributes attributes;
  std::optional<Bytes> compile_info;  ///< Without any, what the operator parses from its own text.
  Platform platform;
  std::size_t data_capacity = 64 << 10;  ///< Tiling data beyond this is an error.
  std::size_t workspace_capacity = 16;   ///< And so are more workspaces than this.
};

struct Result {
  std::uint64_t key = 0;
  std::int64_t block_count = 0;
  Bytes data;
  std::vector<std::int64_t> workspaces;  ///< The size of each.
};

}  // namespace rabbet::tiling
