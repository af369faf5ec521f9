#pragma once

#include "jit/pipeline.hpp"
#include "packages/memo.hpp"
#include "rabbet/operator.hpp"

namespace rabbet::jit {

/// A node that is not connected yet. Fails if the operator needs a subgraph, or cannot have so many outputs.
graph::Node node_for(std::string_view name, const Attributes& attributes, std::int64_t output_count);

/// A model of just this node. `given` says which of its inputs are there; their dtypes and ranks are open.
graph::Model model_of(graph::Node node, const std::vector<bool>& given, std::int64_t output_count);

/// The slices of a one-node model, each compiled once. There is no execution point, since a plan holds on to
/// its slices.
class OperatorCode {
 public:
  OperatorCode(graph::Model model, Settings settings);

  const GraphIndex& graph() const { return graph_; }
  runtime::Machine machine() const { return machine_for(graph_, settings_); }

  /// One whose guard passes, with the values of its symbols.
  std::shared_ptr<const CompiledSlice> slice_for(const ResumePoint& point, std::span<const Fixed> fixed,
                                                 std::span<const Tensor> inputs,
                                                 std::vector<std::int64_t>& symbols);

 private:
  struct Entry {
    Digest point;
    std::shared_ptr<const CompiledSlice> slice;
  };

  Settings settings_;
  GraphIndex graph_;
  WeightStore weights_;
  std::mutex mutex_;
  std::vector<Entry> recent_;  ///< The last used comes first.
};

class SingleOperator {
 public:
  SingleOperator(std::string_view name, const Attributes& attributes, const OperatorOptions& options);

  /// Inputs that are left out make another node, so each such pattern has its own code.
  std::shared_ptr<OperatorCode> code_for(const OperatorInputs& inputs) const;

 private:
  graph::Node node_;
  std::int64_t output_count_;
  Settings settings_;
  packages::Memo<std::shared_ptr<OperatorCode>> code_;
};

}  // namespace rabbet::jit
