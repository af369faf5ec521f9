#pragma once

// What the operators that the host runs between slices are written with. Their tensors are real ones.

#include <functional>

#include "base/error.hpp"
#include "graph/graph.hpp"

namespace rabbet::jit {

/// Runs a node's body on its inputs, which are followed by what it captures.
using Body = std::function<std::vector<Tensor>(std::span<const Tensor> inputs)>;

struct HostCall {
  /// Null if it is left out.
  const Tensor* optional_input(std::size_t position) const {
    return position < inputs.size() ? inputs[position] : nullptr;
  }
  const Tensor& input(std::size_t position) const;

  const graph::Model& model;
  const graph::Node& node;
  std::span<const Tensor* const> inputs;
  std::span<const Tensor> captures;
  Body body;
};

/// Without a fallback, the attribute must be there.
template <class T>
T attribute(const graph::Node& node, std::string_view name, std::optional<T> fallback = std::nullopt) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) {
    if (!fallback) invalid_model("the attribute '{}' is missing", name);
    return *std::move(fallback);
  }
  if (!std::holds_alternative<T>(found->second)) invalid_model("the attribute '{}' has the wrong type", name);
  return std::get<T>(found->second);
}

/// The value, once it is known to be neither a sequence nor an optional without a value.
const Tensor& as_tensor(const Tensor& value);

/// The elements of an int32 or int64 tensor.
std::vector<std::int64_t> integers_in(const Tensor& tensor);

/// A view of `count` positions along the axis.
Tensor part_of(Tensor whole, std::size_t axis, std::int64_t first, std::int64_t count);
/// A view of one position, without the axis.
Tensor take(const Tensor& whole, std::size_t axis, std::int64_t position);

Dims with_axis_inserted(const Dims& dims, std::size_t axis, std::int64_t value);

/// Fills a view with a tensor, which must be of its dtype and shape. `what` names the tensor in an error.
void fill_with(const Tensor& view, const Tensor& tensor, std::string_view what, std::int64_t number);

}  // namespace rabbet::jit
