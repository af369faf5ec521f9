#include "jit/variant_cache.hpp"

#include <utility>

#include "base/algorithm.hpp"

namespace rabbet::jit {
namespace {

/// Each takes two of the 65,530 mappings that Linux grants a process.
constexpr std::int64_t max_variants_in_model = 16'384;
constexpr std::size_t max_specializations = 4;
constexpr std::size_t max_misses_kept = 16;
/// What is left of a variant's priority after each ageing. A miss is a sign that the calls have changed.
constexpr double retention_after_hits = 0.75;
constexpr double retention_after_miss = 0.5;

bool goes_before(const std::shared_ptr<Variant>& a, const std::shared_ptr<Variant>& b) {
  return std::tie(a->pinned, a->priority) > std::tie(b->pinned, b->priority);
}

Usage usage_of(const ExecutionPoint& point) {
  Usage usage{.variants = std::ssize(point.variants)};
  for (const auto& variant : point.variants) {
    usage.code_bytes += variant->slice->code_bytes();
    for (const auto& specialization : variant->specializations)
      usage.code_bytes += specialization.slice->code_bytes();
  }
  return usage;
}

}  // namespace

ExecutionPoint& VariantCache::find_or_make(const ResumePoint& resume) {
  ExecutionPoint*& point = points_by_key_[key_of(resume)];
  if (point == nullptr) point = &points_.emplace_back(resume);
  return *point;
}

ExecutionPoint& VariantCache::point_at(const ResumePoint& resume) {
  const std::scoped_lock lock(mutex_);
  return find_or_make(resume);
}

std::shared_ptr<Variant> VariantCache::add(ExecutionPoint& point,
                                           std::shared_ptr<const CompiledSlice> slice) {
  const std::scoped_lock lock(mutex_);
  const Image& image = slice->image();
  auto variant = std::make_shared<Variant>();
  for (const Exit::HostNode& host : image.exit.host_nodes)
    variant->bodies.push_back(host.body ? &find_or_make(*host.body) : nullptr);
  if (image.exit.next) variant->next = &find_or_make(*image.exit.next);
  variant->returns_its_outputs =
      image.exit.host_nodes.empty() && image.exit.results == count_to(image.executable.outputs.size());
  variant->has_dynamic_sizes =
      contains(map_to_vector(image.executable.tape.entries, &Tape::Entry::opcode), Tape::Opcode::Symbol);
  variant->slice = std::move(slice);

  point.was_reached = true;
  point.variants.push_back(variant);
  update_priorities(point, retention_after_miss);
  fit(point, variant.get());
  return variant;
}

void VariantCache::add_specialization(ExecutionPoint& point, Variant& variant,
                                      Variant::Specialization specialization) {
  const std::scoped_lock lock(mutex_);
  if (variant.specializations.size() == max_specializations) {
    variant.specializations.pop_back();
    ++evictions_;
  }
  variant.specializations.insert(variant.specializations.begin(), std::move(specialization));
  fit(point, &variant);
}

bool VariantCache::is_specialized(const Variant& variant, const std::vector<std::int64_t>& symbols) const {
  const std::scoped_lock lock(mutex_);
  return contains(map_to_vector(variant.specializations, &Variant::Specialization::symbols), symbols);
}

void VariantCache::note_miss(ExecutionPoint& point, std::string explanation) {
  const std::scoped_lock lock(mutex_);
  ++misses_;
  if (point.misses.size() == max_misses_kept) point.misses.pop_front();
  point.misses.push_back(std::move(explanation));
}

void VariantCache::pin(ExecutionPoint& point, Variant& variant) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(variant.pinned, true)) return;
  intern(point.variants, variant.shared_from_this());  // Another call may have just evicted it.
  fit(point, nullptr);
}

void VariantCache::unpin_all() {
  const std::scoped_lock lock(mutex_);
  for (ExecutionPoint& point : points_) {
    for (const auto& variant : point.variants) variant->pinned = false;
  }
  for (ExecutionPoint& point : points_) fit(point, nullptr);
}

void VariantCache::age(ExecutionPoint& point) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) update_priorities(point, retention_after_hits);
}

void VariantCache::republish(ExecutionPoint& point) {
  std::ranges::stable_sort(point.variants, goes_before);
  point.publish(map_to_vector(point.variants, [](const auto& variant) {
    return ExecutionPoint::Candidate{variant, variant->specializations};
  }));
  const Usage before = std::exchange(point.usage, usage_of(point));
  usage_.variants += point.usage.variants - before.variants;
  usage_.code_bytes += point.usage.code_bytes - before.code_bytes;
}

void VariantCache::update_priorities(ExecutionPoint& point, double retention) {
  for (const auto& variant : point.variants) {
    const std::int64_t hits = variant->hits.load(std::memory_order_relaxed);
    variant->priority = variant->priority * retention +
                        static_cast<double>(hits - std::exchange(variant->hits_counted, hits));
  }
  if (!std::ranges::is_sorted(point.variants, goes_before)) republish(point);
}

bool VariantCache::evict_coldest(std::span<ExecutionPoint* const> points, const Variant* spared) {
  ExecutionPoint* home = nullptr;
  std::shared_ptr<Variant> coldest;
  for (ExecutionPoint* point : points) {
    for (const auto& variant : point->variants) {
      if (variant->pinned || variant.get() == spared || (coldest && !goes_before(coldest, variant))) continue;
      home = point;
      coldest = variant;
    }
  }
  if (home == nullptr) return false;
  std::erase(home->variants, coldest);
  republish(*home);
  ++evictions_;
  return true;
}

void VariantCache::fit(ExecutionPoint& point, const Variant* spared) {
  republish(point);
  while (point.usage.variants > max_count_ && evict_coldest(std::array{&point}, spared)) {
  }
  const auto is_too_large = [&] {
    return usage_.code_bytes > max_bytes_ || usage_.variants > max_variants_in_model;
  };
  if (!is_too_large()) return;
  std::vector<ExecutionPoint*> all;
  for (ExecutionPoint& other : points_) {
    // A point that calls no longer reach has not aged by itself.
    if (&other != &point) update_priorities(other, retention_after_miss);
    all.push_back(&other);
  }
  while (is_too_large() && evict_coldest(all, spared)) {
  }
}

void VariantCache::count(Stats& stats) const {
  const std::scoped_lock lock(mutex_);
  stats.guard_misses = misses_;
  stats.evictions = evictions_;
  stats.slices = std::ranges::count(points_, true, &ExecutionPoint::was_reached);
  stats.variants = usage_.variants;
}

void VariantCache::for_each_point(const std::function<void(const ExecutionPoint&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  for (const ExecutionPoint& point : points_) {
    if (point.was_reached) visit(point);
  }
}

}  // namespace rabbet::jit
