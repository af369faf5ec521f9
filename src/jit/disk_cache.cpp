#include "jit/disk_cache.hpp"

#include <map>

#include "base/algorithm.hpp"
#include "base/build_id.hpp"
#include "base/error.hpp"
#include "jit/background.hpp"
#include "jit/cache_admin.hpp"
#include "jit/cache_files.hpp"

namespace rabbet::jit {
namespace {

namespace fs = std::filesystem;

/// A write this large has the cache's size checked. Of the smaller ones, one in `prune_odds` does at first,
/// and fewer as the files to count grow.
constexpr std::size_t large_write = 1 << 20;
constexpr std::uint64_t prune_odds = 64;
/// A folder of more files than this is not listed again for every look-up.
constexpr std::size_t files_listed_per_look_up = 64;

std::span<const std::byte> bytes_of(const std::string& text) { return std::as_bytes(std::span(text)); }

Digest key_of(const GraphIndex& graph, const Settings& settings) {
  const graph::Model& model = graph.model();
  const Digest key = digest_of(
      build_id(), settings.platform.name, settings.rounds_to_bf16, settings.options.tensor_parallel,
      graph.packages().key_for(graph::all_nodes(model.main)), map_to_vector(model.sources, digest_of_bytes));
  for (const auto& file : model.files) file->release(file->bytes());
  return key;
}

}  // namespace

std::shared_ptr<DiskCache> DiskCache::open(const GraphIndex& graph, const Settings& settings) {
  if (settings.cache_dir.empty()) return nullptr;
  const fs::path folder = settings.cache_dir / to_hex(key_of(graph, settings));
  if (!is_private(settings.cache_dir) || !is_private(folder)) {
    settings.log.warn(fmt::format("the cache in '{}' is not used, because other users can write to it",
                                  settings.cache_dir.string()));
    return nullptr;
  }
  std::error_code read_only;
  fs::last_write_time(folder, fs::file_time_type::clock::now(), read_only);  // Pruning goes by this.
  const graph::Model& model = graph.model();
  const std::string name = model.files.empty() ? model.label : model.files.front()->path().string();
  return std::make_shared<DiskCache>(folder, fmt::format("{}\n{}", settings.platform.name, name),
                                     settings.log);
}

fs::path DiskCache::path_of(const Digest& pack) const { return folder_ / (to_hex(pack) + weights_suffix); }

std::span<const fs::path> DiskCache::entries_of(const Digest& point) {
  if (++look_ups_since_listing_ * files_listed_per_look_up >= listing_.size()) {
    listing_ = files_in(folder_);
    look_ups_since_listing_ = 0;
  }
  const std::string prefix = to_hex(point);
  return std::ranges::equal_range(listing_, prefix, {}, [&](const fs::path& path) {
    return path.filename().string().substr(0, prefix.size());
  });
}

std::unique_ptr<CompiledSlice> DiskCache::load(const Digest& point, std::span<const Tensor> inputs,
                                               WeightStore& store) {
  for (const fs::path& path : entries_of(point)) {
    const auto file = read_cache_file(path);
    if (!file) continue;
    Image image = deserialize(file->contents);
    if (image.guard.failure(inputs)) continue;
    auto weights = load_weights(image, store);
    if (!weights) continue;
    const std::vector<std::string> objects = image.objects;
    return std::make_unique<CompiledSlice>(std::move(image), objects, *std::move(weights));
  }
  return nullptr;
}

std::optional<std::vector<Weight>> DiskCache::load_weights(const Image& image, WeightStore& store) const {
  std::map<Digest, std::shared_ptr<const WeightPack>> packs;
  std::vector<Weight> weights;
  for (const int i : count_to(image.weights.size())) {
    const Digest& key = image.executable.weights[i];
    if (auto known = store.find(key)) {
      weights.push_back(*std::move(known));
      continue;
    }
    const Image::WeightPlace& place = image.weights[i];
    auto& pack = packs[place.pack];
    if (!pack) {
      const auto file = read_cache_file(path_of(place.pack));
      if (!file) return std::nullopt;
      pack = std::make_shared<WeightPack>(WeightPack{place.pack, file->contents, file->file});
    }
    store.add(key, weights.emplace_back(Weight{pack, place.offset}));
  }
  return weights;
}

void DiskCache::store(const Digest& point, std::shared_ptr<const CompiledSlice> slice) {
  background::submit([self = shared_from_this(), point, slice = std::move(slice)] {
    try {
      self->write(point, *slice);
    } catch (const std::exception& error) {
      if (self->has_failed_) return;
      self->first_failure_ = fmt::format("cannot write the cache in '{}': {}",
                                         self->folder_.parent_path().string(), error.what());
      self->has_failed_ = true;
      self->log_.warn(self->first_failure_);
    }
  });
}

void DiskCache::flush() const {
  background::drain();
  if (has_failed_) invalid_input("{}", first_failure_);
}

void DiskCache::write(const Digest& point, const CompiledSlice& slice) {
  std::size_t written = 0;
  const auto write_unless_intact = [&](const fs::path& path, std::span<const std::byte> contents) {
    if (read_cache_file(path)) return;
    write_cache_file(path, contents);
    written += contents.size();
  };
  write_unless_intact(folder_ / label_name, bytes_of(label_));
  std::vector<const WeightPack*> packs;
  for (const Weight& weight : slice.weights()) intern(packs, weight.pack.get());
  for (const WeightPack* pack : packs) write_unless_intact(path_of(pack->key), pack->bytes);
  const Digest guard = digest_of(slice.image().guard.lines(), slice.image().executable.kernels);
  write_cache_file(folder_ / fmt::format("{}-{}{}", to_hex(point), to_hex(guard), variant_suffix),
                   bytes_of(serialize(slice.image())));
  const std::uint64_t odds = prune_odds + writes_++;
  if (written >= large_write || digest_of(folder_.string(), point, guard).low % odds == 0)
    prune_cache(folder_.parent_path(), default_cache_bytes, folder_);
}

}  // namespace rabbet::jit
