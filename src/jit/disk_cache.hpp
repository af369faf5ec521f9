#pragma once

#include <atomic>

#include "jit/compiled_slice.hpp"
#include "jit/graph_index.hpp"
#include "jit/settings.hpp"

namespace rabbet::jit {

/// One model's folder in the disk cache. Its name is a digest of the model's bytes, the target, its packages
/// and this build of Rabbet, so whatever is in it is right for this model, and nothing ever needs to be
/// invalidated.
class DiskCache : public std::enable_shared_from_this<DiskCache> {
 public:
  /// Null if there is to be no cache, or the folder cannot be trusted with code.
  static std::shared_ptr<DiskCache> open(const GraphIndex& graph, const Settings& settings);

  DiskCache(std::filesystem::path folder, std::string label, Log log)
      : folder_(std::move(folder)), label_(std::move(label)), log_(std::move(log)) {}

  /// A stored slice for the execution point whose guard the inputs pass. One thread at a time may call it.
  std::unique_ptr<CompiledSlice> load(const Digest& point, std::span<const Tensor> inputs,
                                      WeightStore& store);

  /// Writes it, and its weights, in the background.
  void store(const Digest& point, std::shared_ptr<const CompiledSlice> slice);
  /// Waits for the writes, and fails if any of them did.
  void flush() const;

 private:
  std::span<const std::filesystem::path> entries_of(const Digest& point);
  std::optional<std::vector<Weight>> load_weights(const Image& image, WeightStore& store) const;
  void write(const Digest& point, const CompiledSlice& slice);
  std::filesystem::path path_of(const Digest& pack) const;

  std::filesystem::path folder_;
  std::string label_;
  Log log_;
  std::vector<std::filesystem::path> listing_;
  std::size_t look_ups_since_listing_ = 0;
  std::uint64_t writes_ = 0;
  std::string first_failure_;  ///< Set once, before the flag.
  std::atomic<bool> has_failed_ = false;
};

}  // namespace rabbet::jit
