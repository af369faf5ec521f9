#include "onnx/graphs.hpp"

#include "base/error.hpp"
#include "base/tensor.hpp"
#include "graph/rewrites.hpp"
#include "onnx/context.hpp"
#include "onnx/dependencies.hpp"
#include "onnx/limits.hpp"
#include "onnx/scope.hpp"
#include "onnx/tensors.hpp"

namespace rabbet::onnx {
namespace {

using graph::absent;
using graph::Attribute;
using graph::Graph;
using graph::Node;
using graph::ValueId;

auto place(std::string_view what, std::string_view name) {
  return [=] { return fmt::format("{} '{}'", what, name); };
}

auto place(const NodeProto& node) {
  return [&node] {
    if (!node.name.empty() || node.outputs.empty())
      return fmt::format("{} node '{}'", node.op.type, node.name);
    return fmt::format("{} node that makes '{}'", node.op.type, node.outputs[0]);
  };
}

bool is_constant(const NodeProto& node) { return node.op.type == "Constant" && node.op.domain.empty(); }

/// The tensor that the attribute of a Constant node stands for.
Tensor constant_from(const Attribute& value) {
  const auto list = [](DType dtype, const auto& elements) {
    return dense_copy(Tensor::borrow(dtype, {std::ssize(elements)}, elements.data()));
  };
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  if (const auto* i = std::get_if<std::int64_t>(&value)) return dense_copy(Tensor::borrow(DType::I64, {}, i));
  if (const auto* f = std::get_if<float>(&value)) return dense_copy(Tensor::borrow(DType::F32, {}, f));
  if (const auto* ints = std::get_if<std::vector<std::int64_t>>(&value)) return list(DType::I64, *ints);
  if (const auto* floats = std::get_if<std::vector<float>>(&value)) return list(DType::F32, *floats);
  if (const auto* text = std::get_if<std::string>(&value)) return Tensor::strings({}, Names{*text});
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value))
    return Tensor::strings({std::ssize(*texts)}, Names(texts->begin(), texts->end()));
  invalid_model("expected numbers or strings, not a graph");
}

class GraphReader {
 public:
  GraphReader(const ModelProto& proto, Storage& storage, graph::Model& model)
      : opsets_(&proto.opsets), storage_(&storage), model_(&model) {
    for (const FunctionProto& function : proto.functions) {
      if (!functions_.emplace(function.op, &function).second)
        invalid_model("the function '{}' is defined twice", function.op.type);
    }
  }

  Graph read_graph(const GraphProto& proto, Scope scope) {
    count_part();
    const ValueId first = next_value();
    Graph graph;
    for (const TensorProto& tensor : proto.initializers)
      read_initializer(tensor.name, tensor, scope, graph.nodes);
    for (const SparseTensorProto& sparse : proto.sparse_initializers)
      read_initializer(sparse.values.name, sparse, scope, graph.nodes);
    const ValueId first_input = next_value();
    for (const ValueInfoProto& input : proto.inputs) {
      if (const auto id = scope.find(input.name); id && *id < first_input) continue;
      graph.inputs.push_back(define(input.name, scope));
      declare_type("input", input, graph.inputs.back());
    }
    const ValueId first_computed = next_value();
    read_nodes(proto.nodes, scope, graph.nodes);
    for (const ValueInfoProto& output : proto.outputs) {
      const ValueId id = resolve_output(output.name, scope);
      if (id >= first_computed && !model_->values[id].constant) declare_type("output", output, id);
      graph.outputs.push_back(id);
    }
    graph::rewrite(*model_, graph.nodes);
    sort_nodes(*model_, graph.nodes, first);
    return graph;
  }

 private:
  using Attributes = decltype(Node::attributes);

  ValueId next_value() const { return static_cast<ValueId>(model_->values.size()); }

  ValueId define(std::string_view name, Scope& scope) {
    count_part();
    scope.define(name, next_value());
    model_->values.emplace_back().info.name = scope.qualify(name);
    return next_value() - 1;
  }

  void define_constant(std::string_view name, Tensor tensor, Scope& scope, std::vector<Node>& nodes) {
    const ValueId id = define(name, scope);
    graph::Value& value = model_->values[id];
    value.info.dtype = tensor.dtype;
    auto& shape = value.info.shape.emplace();
    for (const std::int64_t size : tensor.shape) shape.push_back({.size = size});
    if (tensor.dtype != DType::String) {
      value.constant = std::move(tensor);
      return;
    }
    // Strings are addresses, which cannot be compiled in or cached.
    nodes.push_back({.id = model_->node_count++,
                     .op_type = "Constant",
                     .opset = 1,
                     .outputs = {id},
                     .attributes = {{"value", std::move(tensor)}}});
  }

  void declare_type(std::string_view role, const ValueInfoProto& proto, ValueId id) {
    model_->values[id].info = within(place(role, proto.name), [&] { return read_info(proto); });
  }

  void read_initializer(std::string_view name, const auto& proto, Scope& scope, std::vector<Node>& nodes) {
    define_constant(name, within(place("initialiser", name), [&] { return read_tensor(proto, *storage_); }),
                    scope, nodes);
  }

  static ValueId resolve_output(std::string_view name, const Scope& scope) {
    const ValueId id = within(place("output", name), [&] { return scope.resolve(name); });
    if (id == absent) invalid_model("the output '{}' has no value", name);
    return id;
  }

  /// All names are defined before any is read, so the order of the nodes does not matter.
  void read_nodes(const std::vector<NodeProto>& protos, Scope& scope, std::vector<Node>& nodes) {
    for (const NodeProto& proto : protos) within(place(proto), [&] { define_outputs(proto, scope, nodes); });
    for (const NodeProto& proto : protos) {
      if (is_constant(proto)) continue;
      count_part();
      within(place(proto), [&] {
        const auto function = functions_.find(proto.op);
        if (function == functions_.end()) {
          nodes.push_back(read_node(proto, scope));
        } else {
          inline_call(*function->second, proto, scope, nodes);
        }
      });
    }
  }

  void define_outputs(const NodeProto& proto, Scope& scope, std::vector<Node>& nodes) {
    if (is_constant(proto)) {
      const Attributes attributes = read_attributes(proto, scope);
      if (attributes.size() != 1 || proto.outputs.size() != 1)
        invalid_model("expected one attribute and one output");
      define_constant(proto.outputs[0], constant_from(attributes.begin()->second), scope, nodes);
      return;
    }
    for (const std::string_view name : proto.outputs) {
      if (!name.empty()) define(name, scope);
    }
  }

  Node read_node(const NodeProto& proto, const Scope& scope) {
    if (proto.op.type.empty()) invalid_model("it names no operator");
    Node node{.id = model_->node_count++,
              .name = scope.qualify(proto.name),
              .domain = std::string(proto.op.domain),
              .op_type = std::string(proto.op.type),
              .opset = opset_of(proto.op.domain, scope)};
    for (const std::string_view name : proto.inputs) node.inputs.push_back(scope.resolve(name));
    for (const std::string_view name : proto.outputs) node.outputs.push_back(scope.resolve(name));
    const ValueId first_inner = next_value();
    node.attributes = read_attributes(proto, scope);
    node.captures = find_captures(*model_, node, first_inner);
    return node;
  }

  std::int64_t opset_of(std::string_view domain, const Scope& scope) const {
    for (const Opsets* opsets :
         {scope.call() == nullptr ? opsets_ : &scope.call()->function->opsets, opsets_}) {
      if (const auto found = opsets->find(domain); found != opsets->end()) return found->second;
    }
    if (domain.empty()) invalid_model("the model imports no version of ONNX's operators");
    return 1;  // Published models use vendors' domains without importing them.
  }

  Attributes read_attributes(const NodeProto& proto, const Scope& scope) {
    Attributes attributes;
    for (const AttributeProto& written : proto.attributes) {
      count_part();
      const std::optional<BoundAttribute> bound = scope.resolve(written);
      if (!bound) continue;
      // An optional without a value needs no type here.
      if (proto.op.type == "Optional" && bound->proto->type == AttributeProto::Type::TypeProto) continue;
      if (bound->proto != &written) count_inlined(bound->proto->encoded_size);
      Attribute value = within(place("attribute", written.name),
                               [&] { return read_attribute(*bound->proto, *bound->scope); });
      if (!attributes.emplace(written.name, std::move(value)).second)
        invalid_model("the attribute '{}' is given twice", written.name);
    }
    return attributes;
  }

  Attribute read_attribute(const AttributeProto& proto, const Scope& scope) {
    using Type = AttributeProto::Type;
    switch (proto.type) {
      case Type::Float: return proto.f;
      case Type::Int: return proto.i;
      case Type::String: return std::string(proto.bytes);
      case Type::Floats: return proto.floats;
      case Type::Ints: return proto.ints;
      case Type::Strings: return std::vector<std::string>(proto.strings.begin(), proto.strings.end());
      case Type::Tensor: return read_tensor(parse_tensor(proto.bytes), *storage_);
      case Type::SparseTensor: return read_tensor(parse_sparse_tensor(proto.bytes), *storage_);
      case Type::Graph: {
        std::shared_ptr<const Graph> graph;
        nested([&] {
          graph = std::make_shared<const Graph>(read_graph(parse_graph(proto.bytes), Scope::inside(scope)));
        });
        return graph;
      }
      case Type::Undefined: invalid_model("it has no value");
      case Type::TypeProto:
      case Type::Other: break;
    }
    unsupported("an attribute that holds a type, or a list of tensors, graphs or types");
  }

  /// Appends the function's body, and an Identity node for each output of the call.
  void inline_call(const FunctionProto& function, const NodeProto& site, const Scope& scope,
                   std::vector<Node>& nodes) {
    count_inlined(function.encoded_size);
    Call call = bind_call(function, site, scope);
    Scope body = Scope::of(call);
    const Scope no_values = body;  // What a default attribute sees.
    for (const AttributeProto& fallback : function.defaults)
      call.attributes.try_emplace(fallback.name, BoundAttribute{.proto = &fallback, .scope = &no_values});
    for (std::size_t i = 0; i < function.inputs.size(); ++i)
      body.define(function.inputs[i], i < site.inputs.size() ? scope.resolve(site.inputs[i]) : absent);

    nested([&] { read_nodes(function.nodes, body, nodes); });

    for (std::size_t i = 0; i < site.outputs.size(); ++i) {
      if (site.outputs[i].empty()) continue;
      nodes.push_back({.id = model_->node_count++,
                       .op_type = "Identity",
                       .opset = identity_opset,
                       .inputs = {resolve_output(function.outputs[i], body)},
                       .outputs = {scope.resolve(site.outputs[i])}});
    }
  }

  void nested(const auto& read) {
    if (++depth_ > max_nesting) unsupported("graphs and functions nested more than {} deep", max_nesting);
    read();
    --depth_;
  }

  void count_part() { require_few_parts(++parts_); }

  void count_inlined(std::int64_t bytes) {
    inlined_bytes_ += bytes;
    if (inlined_bytes_ > max_inlined_bytes)
      unsupported("functions that expand to more than {} bytes", max_inlined_bytes);
  }

  static constexpr std::int64_t identity_opset = 13;  // The first with bfloat16.

  const Opsets* opsets_;
  Storage* storage_;
  graph::Model* model_;
  std::map<OperatorName, const FunctionProto*> functions_;
  int depth_ = 0;
  std::int64_t parts_ = 0;
  std::int64_t inlined_bytes_ = 0;
};

}  // namespace

void read_graphs(const ModelProto& proto, const GraphProto& main, Storage& storage, graph::Model& model) {
  model.values.reserve(main.initializers.size() + main.inputs.size() + (2 * main.nodes.size()));
  model.main = GraphReader(proto, storage, model).read_graph(main, Scope());
  for (const ValueId id : model.main.inputs) {
    const TensorInfo& input = model.values[id].info;
    if (!input.dtype) invalid_model("input '{}': it has no element type", input.name);
  }
}

}  // namespace rabbet::onnx
