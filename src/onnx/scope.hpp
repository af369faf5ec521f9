#pragma once

// What the names in a graph or in a function's body mean.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/graph.hpp"
#include "onnx/proto.hpp"

namespace rabbet::onnx {

class Scope;

/// An attribute, with the scope that it was written in: a graph passed to a function reads its caller's
/// values.
struct BoundAttribute {
  const AttributeProto* proto;
  const Scope* scope;
};

/// One use of a function, which is being inlined.
struct Call {
  const FunctionProto* function;
  const Call* caller;  ///< Null outside all functions.
  std::string prefix;  ///< Tells the nodes and values of this call from those of others, in messages.
  std::map<std::string_view, BoundAttribute> attributes;
};

/// Checks a node that calls `function` from `scope`, and collects the attributes that it passes.
Call bind_call(const FunctionProto& function, const NodeProto& site, const Scope& scope);

class Scope {
 public:
  /// Of the main graph.
  Scope() = default;
  /// Of a subgraph, which sees the names around it unless it defines them itself.
  static Scope inside(const Scope& parent);
  /// Of a function's body, which sees only its parameters.
  static Scope of(const Call& call);

  void define(std::string_view name, graph::ValueId id);
  /// In this scope alone.
  std::optional<graph::ValueId> find(std::string_view name) const;
  /// In this scope or one around it. The empty name is graph::absent.
  graph::ValueId resolve(std::string_view name) const;
  /// Follows a reference to an attribute of the call. Gives nothing if the call has no such attribute.
  std::optional<BoundAttribute> resolve(const AttributeProto& attribute) const;

  const Call* call() const { return call_; }
  /// The name as messages show it.
  std::string qualify(std::string_view name) const;

 private:
  const Scope* parent_ = nullptr;
  const Call* call_ = nullptr;
  std::unordered_map<std::string_view, graph::ValueId> values_;
};

}  // namespace rabbet::onnx
