#pragma once

#include "jit/graph_index.hpp"
#include "jit/variant_cache.hpp"
#include "rabbet/explanation.hpp"
#include "runtime/arena_use.hpp"

namespace rabbet::jit {

/// The kernels of one or more executables, numbered in the order in which they are met.
class KernelList {
 public:
  explicit KernelList(const GraphIndex& graph) : graph_(graph) {}

  /// An executable that is added again keeps its numbers.
  void add(const runtime::Executable& executable);
  std::int64_t number_of(const runtime::Call* call) const { return numbers_.at(call); }
  Explanation::Buffer describe(const runtime::ArenaUse& use) const;
  const std::vector<Explanation::Kernel>& kernels() const { return kernels_; }

 private:
  const GraphIndex& graph_;
  std::vector<Explanation::Kernel> kernels_;
  std::unordered_map<const runtime::Call*, std::int64_t> numbers_;
};

Explanation explanation_of(const GraphIndex& graph, const VariantCache& variants,
                           const runtime::Machine& machine);

}  // namespace rabbet::jit
