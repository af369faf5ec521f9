#pragma once

// What the runtime knows of an operator that a package serves.

#include <cstdint>
#include <optional>
#include <vector>

#include "base/string_store.hpp"
#include "rabbet/tensor.hpp"

namespace rabbet::packages {

/// A dense input or output.
struct Argument {
  std::optional<DType> dtype;  ///< Absent for an input that is left out.
  Dims shape;
  std::vector<std::int64_t> values;  ///< Of an input whose contents the operator asked to know beforehand.
};

/// An operator, tiled for some sizes.
class Launchable {
 public:
  Launchable() = default;
  Launchable(const Launchable&) = delete;
  Launchable& operator=(const Launchable&) = delete;
  virtual ~Launchable() = default;

  virtual std::int64_t block_count() const = 0;
  virtual std::int64_t workspace_bytes() const = 0;

  /// Runs some of the blocks, while other threads may run the rest with the same workspace. `tensors` has the
  /// inputs that are there, and then the outputs. `strings` is null outside a model. Throws the package's
  /// error.
  virtual void launch(std::int64_t first_block, std::int64_t end_block, void* const* tensors, void* workspace,
                      StringStore* strings) const = 0;
};

}  // namespace rabbet::packages
