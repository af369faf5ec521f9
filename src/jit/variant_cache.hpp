#pragma once

#include <functional>
#include <unordered_map>

#include "jit/variant.hpp"
#include "rabbet/options.hpp"

namespace rabbet::jit {

/// A model's execution points and their variants: which stay in memory, and in what order they are tried.
/// Calls that hit never take its lock, and nothing compiles under it.
class VariantCache {
 public:
  explicit VariantCache(const Options& options)
      : max_count_(options.max_variants), max_bytes_(options.max_code_bytes) {}

  /// Made on first need. It lives as long as the model, so it outlasts the variants that lead to it.
  ExecutionPoint& point_at(const ResumePoint& resume);

  std::shared_ptr<Variant> add(ExecutionPoint& point, std::shared_ptr<const CompiledSlice> slice);
  void add_specialization(ExecutionPoint& point, Variant& variant, Variant::Specialization specialization);
  bool is_specialized(const Variant& variant, const std::vector<std::int64_t>& symbols) const;
  void note_miss(ExecutionPoint& point, std::string explanation);

  void pin(ExecutionPoint& point, Variant& variant);
  void unpin_all();

  /// Lets recent hits count for more than old ones. Calls do this now and then, unless the cache is busy.
  void age(ExecutionPoint& point);

  /// Fills in the counts that it knows.
  void count(Stats& stats) const;
  /// Visits the points that calls have reached, in the order in which they were made, under the lock.
  void for_each_point(const std::function<void(const ExecutionPoint&)>& visit) const;

 private:
  ExecutionPoint& find_or_make(const ResumePoint& resume);
  void republish(ExecutionPoint& point);
  void update_priorities(ExecutionPoint& point, double retention);
  /// False if all their variants are pinned or spared.
  bool evict_coldest(std::span<ExecutionPoint* const> points, const Variant* spared);
  /// Republishes a point that has grown, and evicts until it and the model are within their bounds.
  void fit(ExecutionPoint& point, const Variant* spared);

  std::int64_t max_count_;  ///< For each point, so that no number of slices makes a call evict its own code.
  std::int64_t max_bytes_;
  mutable runtime::ForkSafeMutex mutex_{runtime::ForkSafeMutex::Rank::VariantCache};
  std::deque<ExecutionPoint> points_;
  std::unordered_map<Digest, ExecutionPoint*> points_by_key_;
  Usage usage_;
  std::int64_t misses_ = 0;
  std::int64_t evictions_ = 0;
};

}  // namespace rabbet::jit
