#include "onnx/proto.hpp"

#include "onnx/limits.hpp"
#include "onnx/wire.hpp"

// The numbers in the switches are the field numbers of onnx.proto.

namespace rabbet::onnx {
namespace {

/// A part takes as few as two bytes in a file and over a hundred here, so they are counted as they are
/// parsed.
class Parts {
 public:
  template <class T>
  void add(std::vector<T>& list, T part) {
    require_few_parts(++count_);
    list.push_back(std::move(part));
  }

 private:
  std::int64_t count_ = 0;
};

std::string_view domain_in(const Field& field) { return field.bytes() == "ai.onnx" ? "" : field.bytes(); }

void parse_entry(std::string_view message, Entries& entries) {
  std::string_view key;
  std::string_view value;
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1) key = field.bytes();
    if (field.number == 2) value = field.bytes();
  });
  entries[key] = value;
}

void parse_opset(std::string_view message, Opsets& opsets) {
  std::string_view domain;
  std::int64_t version = 0;
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1) domain = domain_in(field);
    if (field.number == 2) version = field.integer();
  });
  opsets[domain] = std::max(opsets[domain], version);  // Nodes bind to the highest version imported.
}

Dimension parse_dimension(std::string_view message) {
  Dimension dimension;
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1 && field.integer() >= 0) dimension.size = field.integer();  // Exporters write -1.
    if (field.number == 2) dimension.name = field.bytes();
  });
  return dimension;
}

std::vector<Dimension> parse_shape(std::string_view message) {
  std::vector<Dimension> shape;
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1) shape.push_back(parse_dimension(field.bytes()));
  });
  return shape;
}

void parse_tensor_type(std::string_view message, ValueInfoProto& value) {
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1) value.elem_type = field.integer();
    if (field.number == 2) value.shape = parse_shape(field.bytes());
  });
}

void parse_type(std::string_view message, ValueInfoProto& value);

/// Only a sequence in an optional may nest, which also bounds the recursion.
void parse_container(std::string_view message, ValueInfoProto& value, bool& is_this_kind) {
  if (value.is_sequence || is_this_kind) {
    value.other_kind = "a sequence or an optional within another";
    return;
  }
  is_this_kind = true;
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1) parse_type(field.bytes(), value);
  });
}

void parse_type(std::string_view message, ValueInfoProto& value) {
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case 1: parse_tensor_type(field.bytes(), value); break;
      case 4: parse_container(field.bytes(), value, value.is_sequence); break;
      case 5: value.other_kind = "a map"; break;
      case 7: value.other_kind = "an opaque value"; break;
      case 8: value.other_kind = "a sparse tensor"; break;
      case 9: parse_container(field.bytes(), value, value.is_optional); break;
      default: break;
    }
  });
}

ValueInfoProto parse_value_info(std::string_view message) {
  ValueInfoProto value;
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1) value.name = field.bytes();
    if (field.number == 2) parse_type(field.bytes(), value);
  });
  return value;
}

AttributeProto parse_attribute(std::string_view message) {
  using enum AttributeProto::Type;
  AttributeProto attribute{.encoded_size = std::ssize(message)};
  std::int64_t declared = 0;
  // The oldest files declare no type: the field that is present tells it.
  const auto holding = [&](AttributeProto::Type type) -> AttributeProto& {
    attribute.type = type;
    return attribute;
  };
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case 1: attribute.name = field.bytes(); break;
      case 2: holding(Float).f = field.real(); break;
      case 3: holding(Int).i = field.integer(); break;
      case 4: holding(String).bytes = field.bytes(); break;
      case 5: holding(Tensor).bytes = field.bytes(); break;
      case 6: holding(Graph).bytes = field.bytes(); break;
      case 7: field.append_to(holding(Floats).floats); break;
      case 8: field.append_to(holding(Ints).ints); break;
      case 9: holding(Strings).strings.push_back(field.bytes()); break;
      case 14: holding(TypeProto); break;
      case 20: declared = field.integer(); break;
      case 21: attribute.ref_attr_name = field.bytes(); break;
      case 22: holding(SparseTensor).bytes = field.bytes(); break;
      default: break;
    }
  });
  if (declared != 0) {
    const bool known = declared > 0 &&
                       (declared <= static_cast<int>(Strings) || declared == static_cast<int>(SparseTensor) ||
                        declared == static_cast<int>(TypeProto));
    attribute.type = known ? static_cast<AttributeProto::Type>(declared) : Other;
  }
  return attribute;
}

NodeProto parse_node(std::string_view message, Parts& parts) {
  NodeProto node;
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op.type = field.bytes(); break;
      case 5: parts.add(node.attributes, parse_attribute(field.bytes())); break;
      case 7: node.op.domain = domain_in(field); break;
      case 8: node.op.overload = field.bytes(); break;
      default: break;
    }
  });
  return node;
}

FunctionProto parse_function(std::string_view message, Parts& parts) {
  FunctionProto function{.encoded_size = std::ssize(message)};
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case 1: function.op.type = field.bytes(); break;
      case 4: function.inputs.push_back(field.bytes()); break;
      case 5: function.outputs.push_back(field.bytes()); break;
      case 7: parts.add(function.nodes, parse_node(field.bytes(), parts)); break;
      case 9: parse_opset(field.bytes(), function.opsets); break;
      case 10: function.op.domain = domain_in(field); break;
      case 11: parts.add(function.defaults, parse_attribute(field.bytes())); break;
      case 13: function.op.overload = field.bytes(); break;
      default: break;
    }
  });
  return function;
}

}  // namespace

TensorProto parse_tensor(std::string_view message) {
  using enum TensorProto::List;
  TensorProto tensor;
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case 1: field.append_to(tensor.dims); break;
      case 2: tensor.data_type = field.integer(); break;
      case 4: tensor.runs.push_back({.list = Floats, .encoded = field.run_of(WireType::fixed32)}); break;
      case 5: tensor.runs.push_back({.list = Int32s, .encoded = field.run_of(WireType::varint)}); break;
      case 6: tensor.strings.push_back(field.bytes()); break;
      case 7: tensor.runs.push_back({.list = Int64s, .encoded = field.run_of(WireType::varint)}); break;
      case 8: tensor.name = field.bytes(); break;
      case 9: tensor.raw_data = field.bytes(); break;
      case 10: tensor.runs.push_back({.list = Doubles, .encoded = field.run_of(WireType::fixed64)}); break;
      case 11: tensor.runs.push_back({.list = UInt64s, .encoded = field.run_of(WireType::varint)}); break;
      case 13: parse_entry(field.bytes(), tensor.external_data); break;
      case 14: tensor.is_external = field.integer() == 1; break;
      default: break;
    }
  });
  return tensor;
}

SparseTensorProto parse_sparse_tensor(std::string_view message) {
  SparseTensorProto sparse;
  for_each_field(message, [&](const Field& field) {
    if (field.number == 1) sparse.values = parse_tensor(field.bytes());
    if (field.number == 2) sparse.indices = parse_tensor(field.bytes());
    if (field.number == 3) field.append_to(sparse.dims);
  });
  return sparse;
}

GraphProto parse_graph(std::string_view message) {
  GraphProto graph;
  Parts parts;
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case 1: parts.add(graph.nodes, parse_node(field.bytes(), parts)); break;
      case 5: parts.add(graph.initializers, parse_tensor(field.bytes())); break;
      case 11: parts.add(graph.inputs, parse_value_info(field.bytes())); break;
      case 12: parts.add(graph.outputs, parse_value_info(field.bytes())); break;
      case 15: parts.add(graph.sparse_initializers, parse_sparse_tensor(field.bytes())); break;
      default: break;
    }
  });
  return graph;
}

ModelProto parse_model(std::string_view message) {
  ModelProto model;
  Parts parts;
  for_each_field(message, [&](const Field& field) {
    switch (field.number) {
      case 1: model.ir_version = field.integer(); break;
      case 7: model.graph = field.bytes(); break;
      case 8: parse_opset(field.bytes(), model.opsets); break;
      case 14: parse_entry(field.bytes(), model.metadata); break;
      case 25: parts.add(model.functions, parse_function(field.bytes(), parts)); break;
      default: break;
    }
  });
  return model;
}

}  // namespace rabbet::onnx
