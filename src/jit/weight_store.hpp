#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "base/digest.hpp"
#include "runtime/fork_safe_mutex.hpp"

namespace rabbet::jit {

/// Weights that were made together, in the order in which kernels read them.
struct WeightPack {
  Digest key;
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

struct Weight {
  const std::byte* data() const { return pack->bytes.data() + offset; }

  std::shared_ptr<const WeightPack> pack;
  std::int64_t offset = 0;
};

/// A model's weights by their keys, so that its variants share them. A pack lives while a variant uses it.
class WeightStore {
 public:
  std::optional<Weight> find(const Digest& key) const;
  void add(const Digest& key, const Weight& weight);
  /// Forgets the weights that no variant uses any more.
  void sweep();

 private:
  mutable runtime::ForkSafeMutex mutex_;
  std::unordered_map<Digest, std::pair<std::weak_ptr<const WeightPack>, std::int64_t>> weights_;
};

}  // namespace rabbet::jit
