#include "jit/weight_store.hpp"

namespace rabbet::jit {

std::optional<Weight> WeightStore::find(const Digest& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = weights_.find(key);
  auto pack = found == weights_.end() ? nullptr : found->second.first.lock();
  return pack ? std::optional(Weight{std::move(pack), found->second.second}) : std::nullopt;
}

void WeightStore::add(const Digest& key, const Weight& weight) {
  const std::scoped_lock lock(mutex_);
  weights_[key] = {weight.pack, weight.offset};
}

void WeightStore::sweep() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(weights_, [](const auto& entry) { return entry.second.first.expired(); });
}

}  // namespace rabbet::jit
