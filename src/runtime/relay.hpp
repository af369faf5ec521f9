#pragma once

#include <array>
#include <span>
#include <utility>

#include "runtime/signal.hpp"

namespace rabbet::runtime {

/// Takes threads through the same sequence of phases, each of which must be finished before the next starts.
/// Unlike a barrier it waits for work and not for threads: a part whose own thread is late, as on a busy
/// machine, is taken by another.
class Relay {
 public:
  /// Holds the last phase in which a part was taken.
  struct Claim {
    std::atomic<std::uint64_t> phase = 0;
    std::array<std::byte, cache_line - sizeof(phase)> own_cache_line;
  };

  /// One thread's place in the sequence. Thread 0 must take part, and the others need not.
  class Runner {
   public:
    Runner(Relay& relay, int thread) : relay_(relay), thread_(thread) {}

    /// Returns when all the parts are done, except that only thread 0 waits for a phase of one part.
    template <class Work>
    void run_phase(int parts, const Work& work) {
      if (parts == 1) {
        if (thread_ == 0) work(0);
        was_alone_ = true;
        return;
      }
      if (std::exchange(was_alone_, false)) {
        ++parts_so_far_;
        thread_ == 0 ? relay_.done_.raise() : relay_.done_.wait_until(parts_so_far_);
      }
      parts_so_far_ += parts;
      if (thread_ < parts) try_part(thread_, work);
      if (relay_.done_.spin_until(parts_so_far_, patience)) return;
      for (int part = 0; part < parts; ++part) try_part(part, work);
      relay_.done_.wait_until(parts_so_far_);
    }

   private:
    /// A part is best left to its own thread, whose cache has its data.
    static constexpr std::chrono::microseconds patience{2};

    template <class Work>
    void try_part(int part, const Work& work) {
      std::atomic<std::uint64_t>& claim = relay_.claims_[part].phase;
      std::uint64_t last = claim;
      if (last >= parts_so_far_ || !claim.compare_exchange_strong(last, parts_so_far_)) return;
      work(part);
      relay_.done_.raise();
    }

    Relay& relay_;
    int thread_;
    std::uint64_t parts_so_far_ = 0;  ///< It also serves as the number of the phase.
    bool was_alone_ = false;
  };

  /// With a fresh claim for each part of the widest phase.
  explicit Relay(std::span<Claim> claims) : claims_(claims) {}

 private:
  Signal done_;
  std::span<Claim> claims_;
};

}  // namespace rabbet::runtime
