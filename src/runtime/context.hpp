#pragma once

#include <memory>

#include "runtime/fork_safe_mutex.hpp"
#include "runtime/launch.hpp"

namespace rabbet::runtime {

/// What one call at a time works in: an arena, and the launch lists of its recent sizes.
class Context {
 public:
  explicit Context(Machine machine) : machine_(std::move(machine)) {}

  /// Sets `outputs` to the slice's. They are all that a steady call allocates.
  std::optional<Fault> run(const Runnable& runnable, std::span<const std::int64_t> values,
                           std::span<const Tensor> inputs, std::vector<Tensor>& outputs,
                           Timeline* timeline = nullptr);

  /// Gives the arena back if it is far larger than the calls since the last trim needed.
  void trim();

  /// Room for a guard to write its symbols to.
  std::vector<std::int64_t> symbols;
  /// Emptied when the call ends.
  StringStore strings;

 private:
  struct Entry {
    std::uint64_t runnable = 0;
    std::vector<std::int64_t> symbols;
    LaunchList list;
  };

  const LaunchList& list_for(const Runnable& runnable, std::span<const std::int64_t> values,
                             std::size_t input_count);

  Machine machine_;
  std::vector<std::unique_ptr<Entry>> recent_;  ///< The last used comes first.
  std::vector<std::byte*> bases_;
  std::shared_ptr<std::byte> arena_;
  std::int64_t arena_bytes_ = 0;
  std::int64_t supplied_bytes_ = 0;  ///< Of the arena, by the system.
  std::int64_t recently_needed_ = 0;
};

/// Lends contexts to calls, making one for each call that overlaps with others.
class ContextPool {
 public:
  struct Return {
    void operator()(Context* context) const;
    ContextPool* pool;
  };
  using Lease = std::unique_ptr<Context, Return>;

  explicit ContextPool(Machine machine) : machine_(std::move(machine)) {}
  const Machine& machine() const { return machine_; }
  Lease lease();

 private:
  Machine machine_;
  ForkSafeMutex mutex_;
  std::vector<std::unique_ptr<Context>> all_;
  std::vector<Context*> idle_;
  std::uint64_t calls_ = 0;
};

}  // namespace rabbet::runtime
