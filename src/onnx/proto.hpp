#pragma once

// The parts of onnx.proto that Rabbet uses, as views of the file's bytes. Tensors and nested graphs stay
// encoded until they are needed, so parsing never recurses.

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "rabbet/signature.hpp"

namespace rabbet::onnx {

using Names = std::vector<std::string_view>;
using Entries = std::map<std::string_view, std::string_view>;
/// The version of each imported domain. Here and below, ONNX's own domain is the empty one.
using Opsets = std::map<std::string_view, std::int64_t>;

struct TensorProto {
  /// The typed fields that hold the elements if `raw_data` does not.
  enum class List : std::uint8_t { Floats = 4, Int32s = 5, Int64s = 7, Doubles = 10, UInt64s = 11 };
  struct Run {
    List list;
    std::string_view encoded;
  };

  std::string_view name;
  std::int64_t data_type = 0;
  std::vector<std::int64_t> dims;
  std::optional<std::string_view> raw_data;
  std::vector<Run> runs;
  Names strings;
  bool is_external = false;
  Entries external_data;
};

struct SparseTensorProto {
  TensorProto values;
  TensorProto indices;
  std::vector<std::int64_t> dims;
};

struct ValueInfoProto {
  std::string_view name;
  std::string_view other_kind;  ///< Such as "a map", for a kind of value that Rabbet lacks.
  bool is_sequence = false;
  bool is_optional = false;
  std::int64_t elem_type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct AttributeProto {
  enum class Type : std::uint8_t {
    Undefined = 0,
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Graph = 5,
    Floats = 6,
    Ints = 7,
    Strings = 8,
    SparseTensor = 11,
    TypeProto = 13,
    Other = 255,  ///< A list of tensors, graphs or types.
  };

  std::string_view name;
  std::string_view ref_attr_name;  ///< In a function: the attribute of the call that gives the value.
  Type type = Type::Undefined;
  float f = 0;
  std::int64_t i = 0;
  std::string_view bytes;  ///< The string, or the encoded tensor or graph.
  std::vector<float> floats;
  std::vector<std::int64_t> ints;
  Names strings;
  std::int64_t encoded_size = 0;
};

/// What a node applies, or a function defines.
struct OperatorName {
  auto operator<=>(const OperatorName&) const = default;

  std::string_view domain;
  std::string_view type;
  std::string_view overload;
};

struct NodeProto {
  std::string_view name;
  OperatorName op;
  Names inputs;
  Names outputs;
  std::vector<AttributeProto> attributes;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<SparseTensorProto> sparse_initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
};

struct FunctionProto {
  OperatorName op;
  Names inputs;
  Names outputs;
  std::vector<AttributeProto> defaults;
  std::vector<NodeProto> nodes;
  Opsets opsets;
  std::int64_t encoded_size = 0;
};

struct ModelProto {
  std::int64_t ir_version = 0;
  std::optional<std::string_view> graph;
  Opsets opsets;
  Entries metadata;
  std::vector<FunctionProto> functions;
};

// Each throws protozero::exception if the bytes are no such message.
ModelProto parse_model(std::string_view message);
GraphProto parse_graph(std::string_view message);
TensorProto parse_tensor(std::string_view message);
SparseTensorProto parse_sparse_tensor(std::string_view message);

}  // namespace rabbet::onnx
