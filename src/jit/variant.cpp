#include "jit/variant.hpp"

namespace rabbet::jit {

bool HotSignature::note(std::span<const std::int64_t> symbols) {
  constexpr auto relaxed = std::memory_order_relaxed;
  std::uint64_t signature = 1;
  for (const std::int64_t symbol : symbols) signature = (signature * 0x9e3779b97f4a7c15) + symbol;
  const std::uint64_t call = calls_.load(relaxed) + 1;
  calls_.store(call, relaxed);
  recent_[call % window].store(signature, relaxed);
  if (call < next_chance_.load(relaxed)) return false;

  const auto share =
      std::ranges::count(recent_, signature, [&](const auto& entry) { return entry.load(relaxed); });
  const bool is_hot = 2 * static_cast<std::uint64_t>(share) > window;
  const std::uint64_t pause = pause_.load(relaxed);
  next_chance_.store(call + (is_hot ? pause : 3), relaxed);
  // The pause grows, so that sizes which keep drifting do not keep a core compiling.
  if (is_hot) pause_.store(std::min(2 * pause, longest_pause), relaxed);
  return is_hot;
}

std::shared_ptr<const ExecutionPoint::Candidates> ExecutionPoint::candidates() const {
  const std::scoped_lock lock(mutex_);
  return candidates_;
}

void ExecutionPoint::publish(Candidates candidates) {
  std::shared_ptr<const Candidates> list = std::make_shared<Candidates>(std::move(candidates));
  const std::scoped_lock lock(mutex_);
  candidates_.swap(list);
}

}  // namespace rabbet::jit
