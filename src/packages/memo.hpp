#pragma once

#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace rabbet::packages {

/// Values by name, each made once, for any number of threads. They stay where they are.
template <class T>
class Memo {
 public:
  /// If `make` throws, the next caller tries again.
  const T& get(std::string_view name, const auto& make) const {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = values_.find(name); found != values_.end()) return found->second;
    }
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(name);
    return (found != values_.end() ? found : values_.emplace(name, make()).first)->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  mutable std::shared_mutex mutex_;
  mutable std::unordered_map<std::string, T, Hash, std::equal_to<>> values_;
};

}  // namespace rabbet::packages
