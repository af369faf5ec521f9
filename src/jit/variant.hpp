#pragma once

#include <atomic>
#include <deque>

#include "jit/compiled_slice.hpp"
#include "runtime/fork_safe_mutex.hpp"

namespace rabbet::jit {

class ExecutionPoint;

/// Finds the signature, if there is one, that takes over half of a variant's recent calls.
class HotSignature {
 public:
  /// Notes a call, and says whether its signature is now worth compiling.
  bool note(std::span<const std::int64_t> symbols);

 private:
  static constexpr std::uint64_t window = 32;
  static constexpr std::uint64_t longest_pause = 4096;

  // Calls race here, which at worst delays a specialisation.
  std::array<std::atomic<std::uint64_t>, window> recent_{};
  std::atomic<std::uint64_t> calls_ = 0;
  std::atomic<std::uint64_t> next_chance_ = window;
  std::atomic<std::uint64_t> pause_ = 2 * window;
};

/// A compiled slice in a model, with where it leads and how it is used.
struct Variant : std::enable_shared_from_this<Variant> {
  struct Specialization {
    std::vector<std::int64_t> symbols;
    std::shared_ptr<const CompiledSlice> slice;
  };

  std::shared_ptr<const CompiledSlice> slice;
  std::unique_ptr<const CompiledSlice> without_shortcuts;  ///< Made when a call first needs it.
  std::atomic<bool> has_code_without_shortcuts = false;
  ExecutionPoint* next = nullptr;
  std::vector<ExecutionPoint*> bodies;  ///< For each host node, and null if it has none.
  bool has_dynamic_sizes = false;
  bool returns_its_outputs = false;  ///< The slice's outputs are its results, as they are.

  std::atomic<std::int64_t> hits = 0;
  HotSignature signatures;

  // The VariantCache's, under its lock.
  double priority = 0;
  std::int64_t hits_counted = 0;
  bool pinned = false;
  std::vector<Specialization> specializations;
};

struct Usage {
  std::int64_t variants = 0;
  std::int64_t code_bytes = 0;
};

/// A place where a slice starts.
class ExecutionPoint {
 public:
  /// A variant as calls see it.
  struct Candidate {
    std::shared_ptr<Variant> variant;
    std::vector<Variant::Specialization> specializations;
  };
  using Candidates = std::vector<Candidate>;

  explicit ExecutionPoint(ResumePoint resume) : resume(std::move(resume)), key(key_of(this->resume)) {}

  /// In the order to try them. The list never changes, and keeps its variants' code alive while a call holds
  /// it.
  std::shared_ptr<const Candidates> candidates() const;
  void publish(Candidates candidates);

  const ResumePoint resume;
  const Digest key;

  // The VariantCache's, under its lock.
  std::vector<std::shared_ptr<Variant>> variants;
  Usage usage;
  std::deque<std::string> misses;
  bool was_reached = false;

 private:
  mutable runtime::ForkSafeMutex mutex_;  ///< Only ever held to copy the pointer.
  std::shared_ptr<const Candidates> candidates_ = std::make_shared<Candidates>();
};

}  // namespace rabbet::jit
