#pragma once

#include "jit/disk_cache.hpp"
#include "jit/pipeline.hpp"
#include "jit/profile.hpp"
#include "jit/variant_cache.hpp"
#include "rabbet/explanation.hpp"
#include "runtime/context.hpp"

namespace rabbet::jit {

/// A loaded model. A call goes from execution point to execution point, running at each the first variant
/// whose guard passes, and getting a new one if none does.
class Engine {
 public:
  Engine(graph::Model model, const Options& options,
         std::shared_ptr<WeightStore> weights = std::make_shared<WeightStore>());
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  const std::vector<TensorInfo>& inputs() const { return inputs_; }
  const std::vector<TensorInfo>& outputs() const { return outputs_; }
  const std::map<std::string, std::string>& metadata() const { return graph_.model().metadata; }
  const Options& options() const { return settings_.options; }
  const GraphIndex& graph() const { return graph_; }
  const std::shared_ptr<WeightStore>& weights() const { return weights_; }

  /// With `pins`, the variants that serve the call are pinned.
  std::vector<Tensor> run(std::span<const Tensor> inputs, bool pins = false);
  void unpin_all() { variants_.unpin_all(); }

  /// Waits for the writes to the disk cache, and fails unless all of them succeeded.
  void flush_cache() const;

  Stats stats() const;
  Explanation explain() const;
  Profile profile(std::span<const Tensor> inputs);

 private:
  struct Call {
    runtime::Context& context;
    bool pins = false;
    TimedCall* timed = nullptr;
    bool may_return_inputs = false;
  };

  /// A variant whose guard has passed, the code to run for it, and what keeps both alive.
  struct Match {
    Variant* variant = nullptr;
    const CompiledSlice* code = nullptr;
    std::shared_ptr<const void> keeper;
  };

  std::vector<Tensor> run_main(Call& call, std::span<const Tensor> inputs);
  std::vector<Tensor> run_graph(Call& call, ExecutionPoint& start, std::span<const Fixed> fixed,
                                std::span<const Tensor> inputs);
  bool accepts(const CompiledSlice& slice, std::span<const Tensor> inputs,
               std::vector<std::int64_t>& symbols) const;
  Match look_up(ExecutionPoint& point, std::span<const Tensor> inputs, std::vector<std::int64_t>& symbols);
  Match handle_miss(ExecutionPoint& point, std::span<const Fixed> fixed, std::span<const Tensor> inputs,
                    std::vector<std::int64_t>& symbols);
  const CompiledSlice& without_shortcuts(const ExecutionPoint& point, Variant& variant);
  void specialize_later(ExecutionPoint& point, const std::shared_ptr<Variant>& variant,
                        const std::vector<std::int64_t>& symbols);
  std::vector<Tensor> leave(Call& call, const Variant& variant, std::vector<Tensor> tensors,
                            std::span<const Tensor> inputs);

  Settings settings_;
  GraphIndex graph_;
  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
  std::span<const packages::Executor* const> executors_;
  std::shared_ptr<WeightStore> weights_;
  Compiler compiler_;
  std::shared_ptr<DiskCache> disk_;
  VariantCache variants_;
  ExecutionPoint& start_;
  runtime::ContextPool contexts_;

  /// So that threads which miss together compile once.
  runtime::ForkSafeMutex miss_mutex_{runtime::ForkSafeMutex::Rank::Compile};
  std::atomic<std::int64_t> compiles_ = 0;
  std::atomic<std::int64_t> disk_hits_ = 0;
  std::atomic<std::int64_t> specializations_ = 0;
};

}  // namespace rabbet::jit
