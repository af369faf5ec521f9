#pragma once

#include <cstdint>
#include <mutex>

namespace rabbet::runtime {

/// A mutex that a fork waits for, so that the child inherits neither a lock that nobody will release nor work
/// that is half done.
class ForkSafeMutex : public std::mutex {
 public:
  /// While a thread holds one, it may lock, make or destroy only those of a later rank.
  enum class Rank : std::uint8_t { Compile, BackgroundJob, VariantCache, Leaf };

  explicit ForkSafeMutex(Rank rank = Rank::Leaf);
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;
  ~ForkSafeMutex();

 private:
  Rank rank_;
};

}  // namespace rabbet::runtime
