#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "rabbet/error.hpp"
#include "rabbet/explanation.hpp"
#include "rabbet/interrupt.hpp"
#include "rabbet/options.hpp"
#include "rabbet/profile.hpp"
#include "rabbet/signature.hpp"
#include "rabbet/tensor.hpp"

namespace rabbet {

namespace jit {
class Engine;
}

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

/// Whether an output shares its elements with earlier and later ones. See Options::extend_in_place.
RABBET_API bool is_read_only(const Tensor& output);

/// A loaded model. It compiles on the first call of each family of shapes. Any number of threads may call it.
class RABBET_API Model {
 public:
  static Model load(const std::filesystem::path& file, const Options& options = {});
  /// Copies the bytes. A model with external data must be loaded from its file.
  static Model from_bytes(std::span<const std::byte> onnx, const Options& options = {});

  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;
  /// The file's metadata_props.
  const std::map<std::string, std::string>& metadata() const;
  /// With the options, what loads this model again: its bytes, or its path if it has external data.
  /// A model of a GraphBuilder has neither, and fails.
  std::variant<std::span<const std::byte>, std::filesystem::path> source() const;
  const Options& options() const;
  /// This process's place in its MPI job. A model that has loaded no such executor is rank 0 of 1.
  int rank() const;
  int rank_count() const;

  /// Takes tensors in the order of inputs(), reads them in place, and returns those of outputs().
  std::vector<Tensor> run(std::span<const Tensor> inputs) const;
  NamedTensors run(const NamedTensors& inputs) const;

  /// Runs the model, and pins the variants that served the call: they are tried first, and never evicted.
  void pin(std::span<const Tensor> inputs) const;
  void unpin_all() const;

  Stats stats() const;
  Explanation explain() const;
  /// Makes the call again and again for about a second, and reports on a typical one.
  Profile profile(std::span<const Tensor> inputs) const;
  /// Blocks until background compiles and cache writes are done.
  void wait() const;
  /// The same, but fails unless all that the model has compiled has reached the disk cache.
  void flush_cache() const;

 private:
  friend class GraphBuilder;
  explicit Model(std::unique_ptr<jit::Engine> engine);

  std::unique_ptr<jit::Engine> engine_;
};

}  // namespace rabbet
