#pragma once

// The user's graph, in ONNX's vocabulary, whichever front end built it.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/mapped_file.hpp"
#include "rabbet/signature.hpp"

namespace rabbet::graph {

/// An index into Model::values. Names are resolved once, so an id means the same in every nested graph.
using ValueId = std::int32_t;
/// An optional input or output that is left out.
inline constexpr ValueId absent = -1;

struct Graph;

using Attribute = std::variant<std::int64_t, float, std::string, Tensor, std::shared_ptr<const Graph>,
                               std::vector<std::int64_t>, std::vector<float>, std::vector<std::string>>;

struct Node {
  /// The graph in the attribute of this name. Fails if there is none.
  const Graph& subgraph(std::string_view attribute) const;

  std::int32_t id = 0;  ///< Unique in the model, and below Model::node_count.
  std::string name;
  std::string domain;  ///< Empty for ONNX's own operators.
  std::string op_type;
  std::int64_t opset = 0;  ///< The version of `domain` that the model imports.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  /// What its subgraphs read, at any depth, from the graphs around them. Constants are not listed.
  std::vector<ValueId> captures;
};

struct Graph {
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Node> nodes;  ///< Each after the nodes whose outputs it reads or captures.
};

struct Value {
  TensorInfo info;
  /// An initialiser, or the output of a Constant node. Dense, but not always aligned. One of more than
  /// `owned_constant_bytes` may point into one of the model's files.
  std::optional<Tensor> constant;
};

/// Constants up to this size are copied out of the file, so that tracing does not touch it.
inline constexpr std::int64_t owned_constant_bytes = 1024;

struct Model {
  std::string label;  ///< Names the model in messages: its path, or "the model".
  Graph main;
  std::vector<Value> values;
  std::int32_t node_count = 0;
  std::map<std::string, std::string> metadata;

  /// All the bytes that the model was read from, kept alive by the two members below.
  std::vector<std::span<const std::byte>> sources;
  std::vector<std::shared_ptr<const MappedFile>> files;
  std::shared_ptr<const void> memory;
};

/// Names a node in messages: "Add node 'sum'", or "Add node that makes 'y'" if it has no name.
std::string describe(const Model& model, const Node& node);

/// The nodes of a graph and of all the graphs nested in it, each before those that it holds.
std::vector<const Node*> all_nodes(const Graph& graph);

}  // namespace rabbet::graph
