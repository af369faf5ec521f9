#pragma once

#include <forward_list>
#include <mutex>
#include <string>
#include <string_view>

namespace rabbet {

/// Keeps the strings that one call's kernels make. Until the call ends, its tensors hold only pointers to
/// them.
class StringStore {
 public:
  /// Any number of threads may call it.
  const char* keep(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    return texts_.emplace_front(text).c_str();
  }

  void clear() { texts_.clear(); }

 private:
  std::mutex mutex_;
  std::forward_list<std::string> texts_;
};

}  // namespace rabbet
