#pragma once

// A model without a file: a graph of the operators that an ONNX file may hold, put together call by call.

#include <optional>

#include "rabbet/attribute.hpp"
#include "rabbet/rabbet.hpp"

namespace rabbet {

class RABBET_API GraphBuilder {
 public:
  /// Names a tensor of the graph.
  using Value = std::int32_t;

  struct Node {
    /// Such as "Softmax", in ONNX's newest opset, or "com.example.Scale". It has no subgraph.
    std::string op;
    std::vector<std::optional<Value>> inputs;  ///< One that is left out is empty.
    Attributes attributes;
    int outputs = 1;
    std::string name;  ///< For errors and explanations.
  };

  /// `label` names the model in messages and in the disk cache.
  explicit GraphBuilder(std::string label = "the model");
  GraphBuilder(GraphBuilder&&) noexcept;
  GraphBuilder& operator=(GraphBuilder&&) noexcept;
  ~GraphBuilder();

  Value input(TensorInfo info);
  /// A large dense tensor is not copied: its elements must stay as they are for as long as the model lives.
  Value constant(const Tensor& tensor);
  /// Operators check their nodes in the model's first call.
  std::vector<Value> add(const Node& node);
  void output(Value value, TensorInfo info);

  /// Where both built models need equal weights packed alike, they then hold one copy.
  void share_weights_with(const Model& other);

  /// Leaves the builder empty.
  Model build(const Options& options = {});

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace rabbet
