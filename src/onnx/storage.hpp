#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "graph/graph.hpp"
#include "onnx/proto.hpp"

namespace rabbet::onnx {

/// Bytes, and what keeps them alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Where a model's bytes are: in its own file or a copy in memory, and in its external data. Each is recorded
/// among the model's sources.
class Storage {
 public:
  Storage(graph::Model& model, const std::filesystem::path& file);
  Storage(graph::Model& model, std::span<const std::byte> bytes);

  /// The encoded ModelProto.
  const Bytes& main() const { return main_; }
  /// The bytes of a tensor with these external_data entries, which must be `length` long.
  Bytes external(const Entries& entries, std::int64_t length);

 private:
  Bytes map(const std::filesystem::path& file);
  Bytes add_source(std::span<const std::byte> bytes, std::shared_ptr<const void> owner);
  const Bytes& external_file(std::string_view location);

  graph::Model* model_;
  std::optional<std::filesystem::path> folder_;
  Bytes main_;
  std::map<std::filesystem::path, Bytes> external_files_;
};

}  // namespace rabbet::onnx
