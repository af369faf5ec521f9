#pragma once

#include "jit/compiled_slice.hpp"
#include "jit/graph_index.hpp"
#include "jit/object_compiler.hpp"
#include "jit/settings.hpp"
#include "shape/assumptions.hpp"

namespace rabbet::jit {

/// From an execution point to code. Any number of threads may use it at once.
class Compiler {
 public:
  Compiler(const GraphIndex& graph, const Settings& settings, WeightStore& weights)
      : graph_(graph), settings_(settings), weights_(weights) {}

  /// Code for these inputs, and for all others that trace the same way.
  std::unique_ptr<CompiledSlice> compile(const ResumePoint& point, std::span<const Fixed> fixed,
                                         std::span<const Tensor> inputs) const;

  /// The same slice with its symbols as constants. It gives the same bits, and uses only the calling thread.
  std::unique_ptr<CompiledSlice> specialize(const ResumePoint& point, const Image& generic,
                                            const std::vector<std::int64_t>& symbols) const;

  /// The same slice with every sum done as the formula has it, for a call in which a shortcut met a NaN.
  std::unique_ptr<CompiledSlice> without_shortcuts(const ResumePoint& point, const Image& generic) const;

 private:
  struct Request {
    int threads = 1;
    const std::vector<std::int64_t>* constants = nullptr;
    bool takes_shortcuts = true;
  };

  std::unique_ptr<CompiledSlice> run(const ResumePoint& point, std::span<const Fixed> fixed,
                                     Assumptions& assumptions, const Request& request) const;
  std::unique_ptr<CompiledSlice> replay(const ResumePoint& point, const Image& generic,
                                        const Request& request) const;

  const GraphIndex& graph_;
  const Settings& settings_;
  WeightStore& weights_;
  mutable ObjectCompiler objects_;
};

/// What the graph's launches are planned for. It refers to both arguments.
runtime::Machine machine_for(const GraphIndex& graph, const Settings& settings);

}  // namespace rabbet::jit
