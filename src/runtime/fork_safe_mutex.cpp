#include "runtime/fork_safe_mutex.hpp"

#include <pthread.h>

#include <array>
#include <unordered_set>

namespace rabbet::runtime {
namespace {

/// The mutexes of one rank.
struct Roll {
  std::mutex mutex;
  std::unordered_set<std::mutex*> members;
};

using Rolls = std::array<Roll, static_cast<std::size_t>(ForkSafeMutex::Rank::Leaf) + 1>;

Rolls& rolls();

void lock_all() {
  for (Roll& roll : rolls()) {
    roll.mutex.lock();
    for (std::mutex* member : roll.members) member->lock();
  }
}

void unlock_all() {
  for (Roll& roll : rolls()) {
    for (std::mutex* member : roll.members) member->unlock();
    roll.mutex.unlock();
  }
}

/// Never destroyed: a model may outlive the static destructors.
Rolls& rolls() {
  static Rolls* const all = [] {
    pthread_atfork(lock_all, unlock_all, unlock_all);
    return new Rolls;
  }();
  return *all;
}

Roll& roll_of(ForkSafeMutex::Rank rank) { return rolls()[static_cast<std::size_t>(rank)]; }

// Made as the library loads: a fork that is already under way would not call a handler that is registered
// later.
[[maybe_unused]] const Rolls& made_early = rolls();

}  // namespace

ForkSafeMutex::ForkSafeMutex(Rank rank) : rank_(rank) {
  const std::scoped_lock lock(roll_of(rank_).mutex);
  roll_of(rank_).members.insert(this);
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::scoped_lock lock(roll_of(rank_).mutex);
  roll_of(rank_).members.erase(this);
}

}  // namespace rabbet::runtime
