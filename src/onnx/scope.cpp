#include "onnx/scope.hpp"

#include "base/error.hpp"

namespace rabbet::onnx {

Call bind_call(const FunctionProto& function, const NodeProto& site, const Scope& scope) {
  for (const Call* outer = scope.call(); outer != nullptr; outer = outer->caller) {
    if (outer->function == &function) invalid_model("the function '{}' is recursive", function.op.type);
  }
  if (site.inputs.size() > function.inputs.size() || site.outputs.size() > function.outputs.size()) {
    invalid_model("it has {} inputs and {} outputs; expected at most {} and {}", site.inputs.size(),
                  site.outputs.size(), function.inputs.size(), function.outputs.size());
  }
  constexpr std::size_t longest_prefix = 100;  // Every name in the body repeats it.
  const std::string_view label = site.name.empty() ? function.op.type : site.name;
  Call call{.function = &function,
            .caller = scope.call(),
            .prefix = std::string(label.substr(0, longest_prefix)) + '/'};
  for (const AttributeProto& attribute : site.attributes) {
    if (const auto bound = scope.resolve(attribute)) call.attributes.emplace(attribute.name, *bound);
  }
  return call;
}

Scope Scope::inside(const Scope& parent) {
  Scope scope;
  scope.parent_ = &parent;
  scope.call_ = parent.call_;
  return scope;
}

Scope Scope::of(const Call& call) {
  Scope scope;
  scope.call_ = &call;
  return scope;
}

void Scope::define(std::string_view name, graph::ValueId id) {
  if (name.empty()) invalid_model("a value has no name");
  if (!values_.emplace(name, id).second) invalid_model("the name '{}' is defined twice", name);
}

std::optional<graph::ValueId> Scope::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

graph::ValueId Scope::resolve(std::string_view name) const {
  if (name.empty()) return graph::absent;
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    if (const std::optional<graph::ValueId> id = scope->find(name)) return *id;
  }
  invalid_model("'{}' is not defined by any input, initialiser or node", name);
}

std::optional<BoundAttribute> Scope::resolve(const AttributeProto& attribute) const {
  if (attribute.ref_attr_name.empty()) return BoundAttribute{.proto = &attribute, .scope = this};
  if (call_ == nullptr) {
    invalid_model("the attribute '{}' refers to '{}' outside any function", attribute.name,
                  attribute.ref_attr_name);
  }
  const auto found = call_->attributes.find(attribute.ref_attr_name);
  return found == call_->attributes.end() ? std::nullopt : std::optional(found->second);
}

std::string Scope::qualify(std::string_view name) const {
  return call_ == nullptr || name.empty() ? std::string(name) : call_->prefix + std::string(name);
}

}  // namespace rabbet::onnx
