#pragma once

#include "base/log.hpp"
#include "base/platform.hpp"
#include "rabbet/options.hpp"

namespace rabbet::jit {

/// A model's options, with the environment and the defaults filled in when it is loaded.
struct Settings {
  explicit Settings(const Options& given);

  Options options;
  Platform platform;
  int threads;
  bool rounds_to_bf16;
  std::filesystem::path cache_dir;  ///< Empty for no cache.
  bool dumps;
  Log log;
};

/// The folder that a model with this option uses.
std::filesystem::path choose_cache_dir(const std::optional<std::filesystem::path>& option);

}  // namespace rabbet::jit
