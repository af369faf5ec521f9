#pragma once

// Reads ONNX files. An error names the file, and the node or value at fault.

#include <cstddef>
#include <filesystem>
#include <span>

#include "graph/graph.hpp"

namespace rabbet::onnx {

/// Maps the file, and those of its external data. Large weights stay in place.
graph::Model read_file(const std::filesystem::path& path);

/// Copies the bytes. External data is an error, since there is no folder to find it in.
graph::Model read_bytes(std::span<const std::byte> bytes);

}  // namespace rabbet::onnx
