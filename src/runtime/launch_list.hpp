#pragma once

#include <functional>

#include "packages/launchable.hpp"
#include "runtime/bands.hpp"
#include "runtime/extension.hpp"
#include "schedule/loop/abi.hpp"
#include "schedule/tiling.hpp"

namespace rabbet::runtime {

/// An executable with its code and weights in memory.
struct Runnable {
  Runnable(const Executable& executable, std::span<void* const> kernels, std::vector<void*> weights);

  const Executable* executable;
  std::vector<loop::KernelFunction> kernels;
  std::vector<void*> weights;
  std::span<const Extension> extensions;  ///< In the order of the outputs.
  std::uint64_t id;  ///< Never used again, so that a launch list cannot outlive its meaning.
};

/// What launches are planned for.
struct Machine {
  using Arguments = std::span<const packages::Argument>;

  int threads = 1;
  std::function<std::unique_ptr<packages::Launchable>(std::int32_t node, Arguments inputs, Arguments outputs)>
      tile_package;
};

/// Everything about a call that follows from its sizes. It holds offsets, and so serves any buffers.
struct LaunchList {
  /// The first two of the bases that offsets are from. The inputs follow, and then the outputs.
  static constexpr int null_base = 0;
  static constexpr int arena_base = 1;
  static constexpr int first_tensor_base = 2;

  struct Pointer {
    int base = null_base;
    std::int64_t offset = 0;
    /// Scratch holds only the rows in flight, so its pointer is moved back by those before them.
    std::int64_t row_bytes = 0;
    std::int64_t thread_bytes = 0;
  };

  struct Launch {
    loop::KernelFunction kernel;
    const Call* call;  ///< For reports and errors. A steady call does not read it.
    int first_pointer;
    int pointer_count;
    int first_parameter;
    int rows_per_row;
    std::int64_t columns;
    std::int64_t tile_columns;  ///< How many of them the kernel gets at a time.
    /// In place of the kernel. Its blocks are the columns, and its workspace follows its operands.
    std::unique_ptr<packages::Launchable> package;
  };

  /// Moves what the next band needs of a strip to the strip's start. The offsets are in the arena.
  struct Slide {
    std::int64_t to;
    std::int64_t from;
    std::int64_t bytes;
  };

  /// Launches that threads run through without meeting.
  struct Phase {
    std::size_t first_launch;
    std::size_t end_launch;
    Stretch rows;
    schedule::Split split;
    int slide = -1;  ///< In place of launches.
  };

  /// Phases that are repeated for each step of a sequential loop, or else run once.
  struct Section {
    std::size_t first_phase;
    std::size_t end_phase;
    std::int64_t steps;
  };

  /// Reuses the list's memory.
  void plan(const Runnable& runnable, std::span<const std::int64_t> symbols, std::size_t input_count,
            const Machine& machine);

  std::vector<std::int64_t> values;  ///< Of the tape.
  std::vector<Pointer> pointers;
  std::vector<std::int64_t> parameters;
  std::vector<Launch> launches;
  std::vector<Slide> slides;
  std::vector<Phase> phases;
  std::vector<Section> sections;
  std::vector<Stretch> strips;  ///< Where they lie in the arena, for the buffers of all sweeps in turn.
  std::vector<Tensor> outputs;  ///< Without data.
  std::int64_t arena_bytes = 0;
  int most_pointers = 0;
  int threads = 1;
  bool is_long = false;  ///< Enough so that someone may want to interrupt it.
};

}  // namespace rabbet::runtime
