#pragma once

// What to launch for a slice, for any sizes. It is plain data, so that it can be stored as it is.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rabbet/tensor.hpp"
#include "shape/tape.hpp"

namespace rabbet::runtime {

struct Operand {
  enum class Storage : std::uint8_t { Input, Output, Weight, Arena, Scratch, Strip };

  Storage storage = Storage::Input;
  int index = 0;   ///< Of the input, output, weight, slot of scratch or strip; or on the tape, of the offset
                   ///< in the arena.
  Slot bytes = 0;  ///< Of the buffer, or for scratch of one row.
  int bytes_per_point = 0;  ///< The most that one point of the kernel's loops reads or writes.
  int buffer = 0;           ///< Tells apart the buffers that share memory.
};

/// What to tell the user when one of a kernel's checks fails.
struct Check {
  int origin = -1;
  std::string message;
  Slot detail = 0;
  bool redoes = false;  ///< See ir::Check.
};

struct PackageArgument {
  std::optional<DType> dtype;
  std::vector<Slot> shape;
  std::vector<Slot> values;
};

struct PackageCall {
  std::int32_t node = 0;
  std::vector<PackageArgument> inputs;
  std::vector<PackageArgument> outputs;
};

/// What only packages, errors and reports need of a call.
struct CallDetails {
  std::optional<PackageCall> package;
  std::vector<Check> checks;
  std::string kind;          ///< For the user, such as "product".
  std::vector<int> origins;  ///< The user's nodes that it computes.
  int flops_per_point = 0;
};

/// It is small, because each new shape reads all calls from memory.
struct Call {
  bool is_package() const { return kernel < 0; }

  int kernel = -1;
  int first_operand = 0;
  int operand_count = 0;
  int first_parameter = 0;
  int rows_per_row = 1;  ///< How many rows it has for each of its chain's.
  Slot columns = 0;
  int scratch_written = -1;    ///< The slot, if it writes to one.
  bool may_repeat = false;     ///< It fills that slot alone, and is no product.
  bool slides_window = false;  ///< Over several lines of an image.

  // For estimating its time.
  bool packs_weights = false;  ///< Anew in each launch.
  Slot points = 0;
  Slot weight_bytes = 0;
  double cycles_per_point = 0;

  std::shared_ptr<CallDetails> details;
};

struct Chain {
  std::vector<Call> calls;
  Slot rows = 0;
  std::vector<Slot> scratch_row_bytes;  ///< By slot.
  int loop = -1;                        ///< Neighbours with the same one are the body of a sequential loop.
  Slot steps = 0;
  int sweep = -1;
};

/// Neighbouring chains that take turns, a band of rows each.
struct Sweep {
  /// One that passes between the chains.
  struct Buffer {
    Slot bytes = 0;
    bool is_strip = false;
  };

  /// A schedule::Footprint.
  struct Access {
    int chain = 0;  ///< Counted from the sweep's first.
    int buffer = 0;
    bool writes = false;
    int rows_per_row = 1;
    int row_rank = 0;
    int element_bytes = 0;
    std::vector<Slot> extents;
    std::vector<Slot> strides;
    std::vector<Slot> starts;
  };

  std::vector<Slot> rows;  ///< By chain.
  std::vector<Buffer> buffers;
  std::vector<Access> accesses;  ///< In the order of the chains.
};

struct Output {
  DType dtype = DType::F32;
  std::vector<Slot> shape;
};

struct Executable {
  std::span<const Operand> operands_of(const Call& call) const {
    return std::span(operands).subspan(call.first_operand, call.operand_count);
  }
  Tape tape;
  std::vector<std::string> kernels;  ///< The names of their functions.
  std::vector<Digest> weights;       ///< Their keys.
  Slot arena_bytes = 0;              ///< Without scratch.
  std::vector<Chain> chains;
  std::vector<Sweep> sweeps;
  std::vector<Output> outputs;
  /// Those of all calls, in one piece each: planning finds them outside every cache, and the TLB.
  std::vector<Operand> operands;
  std::vector<Slot> parameters;  ///< Calls that take the same ones share them.
};

}  // namespace rabbet::runtime
