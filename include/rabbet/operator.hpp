#pragma once

// One operator without a model, in two phases: plan it for some tensors, then launch it as often as wanted.

#include <optional>

#include "rabbet/attribute.hpp"
#include "rabbet/options.hpp"

namespace rabbet {

namespace jit {
class OperatorPlan;
class SingleOperator;
}  // namespace jit

/// In the order of the operator's inputs. One that is left out is empty.
using OperatorInputs = std::vector<std::optional<Tensor>>;

/// An operator, checked, compiled and tiled for some sizes. Any number of threads may launch it, each with a
/// workspace of its own.
class RABBET_API Plan {
 public:
  std::int64_t workspace_bytes() const;
  /// What it was planned for, without data.
  const OperatorInputs& inputs() const;
  /// The dtypes and shapes of the dense results, without data.
  const std::vector<Tensor>& outputs() const;

  /// The tensors must be laid out as planned. Outputs and the workspace must not overlap anything. It is done
  /// with them all when it returns.
  void launch(std::span<std::byte> workspace, const OperatorInputs& inputs,
              std::span<const Tensor> outputs) const;

 private:
  friend class Operator;
  explicit Plan(std::shared_ptr<const jit::OperatorPlan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const jit::OperatorPlan> plan_;
};

struct OperatorOptions {
  std::int64_t outputs = 1;           ///< How many of the operator's results are wanted.
  std::optional<std::int64_t> opset;  ///< Without one, the newest of ONNX, or 1 in another domain.
  int threads = 0;                    ///< As Options::threads.
};

/// Any operator that a model may hold, generated or packaged, but for those with a subgraph. It keeps its
/// compiled code, so planning for other sizes seldom compiles. Any number of threads may use it.
class RABBET_API Operator {
 public:
  /// `name` is such as "Softmax" or "com.example.Scale".
  explicit Operator(std::string_view name, const Attributes& attributes = {},
                    const OperatorOptions& options = {});

  /// Reads the inputs' elements only where an output's size depends on them. A launch whose inputs would give
  /// other sizes fails.
  Plan plan(const OperatorInputs& inputs) const;

 private:
  std::shared_ptr<jit::SingleOperator> operator_;
};

}  // namespace rabbet
