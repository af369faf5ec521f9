#pragma once

// The subcommands, one file each. Only main.cpp knows their flags, since CLI11 is slow to compile.

#include <string>

#include "cli/inputs.hpp"
#include "rabbet/cache.hpp"

namespace rabbet::cli {

struct RunArguments {
  CallArguments call;
  std::string output;  ///< An .npz or .npy file, or empty.
};

/// Calls a model once, lists its outputs, and saves them.
void run(const RunArguments& arguments);

struct BenchArguments {
  CallArguments call;
  double seconds = 1;
  int calls = 0;  ///< In place of the seconds.
  bool json = false;
};

/// Times the load, the first call and steady calls.
void bench(const BenchArguments& arguments);

struct ProfileArguments {
  CallArguments call;
  std::string trace;  ///< A file for Perfetto, or empty.
  std::string html;   ///< A file for a browser, or empty.
  bool json = false;
};

/// Times each kernel of a steady call, against the machine's limits.
void profile(const ProfileArguments& arguments);

struct SamplesArguments {
  CallArguments call;
  bool json = false;
};

/// Fills the disk cache with what the samples need. Fails if it cannot be written.
void compile(const SamplesArguments& arguments);

struct ExplainArguments : SamplesArguments {
  std::string html;  ///< A file for a browser, or empty.
};

/// Calls a model on the samples, and prints its slices, guards, misses and kernels.
void explain(const ExplainArguments& arguments);

struct CacheArguments {
  std::optional<std::filesystem::path> folder;
  std::int64_t max_bytes = default_cache_bytes;
  bool json = false;
};

void cache_list(const CacheArguments& arguments);
/// Fails if any file is damaged.
void cache_verify(const CacheArguments& arguments);
void cache_prune(const CacheArguments& arguments);

}  // namespace rabbet::cli
