#pragma once

#include "jit/graph_index.hpp"
#include "jit/weight_store.hpp"
#include "runtime/assemble.hpp"

namespace rabbet::jit {

/// Makes the weights that a slice needs and the store lacks. Even those that are used as they are get copied,
/// so that no call reads the model's file, and its pages can leave memory.
class Packing {
 public:
  /// Adds the kernels that it needs to `functions`.
  Packing(const schedule::Plan& plan, std::span<const Digest> keys, WeightStore& store,
          runtime::Functions& functions);

  /// The names of those kernels.
  const std::vector<std::string>& kernels() const { return setup_.kernels; }

  /// Returns the weight for each key.
  std::vector<Weight> run(const GraphIndex& graph, std::span<void* const> kernels, int threads);

 private:
  void allocate_pack();
  void run_setup(const GraphIndex& graph, std::span<void* const> kernels, int threads);

  WeightStore& store_;
  std::span<const Digest> keys_;
  std::unordered_map<Digest, const schedule::Buffer*> buffers_;
  std::unordered_map<Digest, Weight> weights_;
  std::vector<Digest> missing_;
  runtime::Executable setup_;
};

}  // namespace rabbet::jit
