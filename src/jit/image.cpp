#include "jit/image.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "base/text.hpp"

// A structured binding must name every field, so a field that is added and not stored does not compile.
#define RABBET_STORED(Type, ...)                                                           \
  template <class Archive>                                                                 \
  void serialize(Archive& archive, Type& value) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = value;                                                           \
    archive(__VA_ARGS__);                                                                  \
  }

// NOLINTBEGIN(misc-use-internal-linkage): cereal finds each in the namespace of its type.
namespace rabbet {
RABBET_STORED(Digest, high, low)
RABBET_STORED(InputForm, dtype, rank)
RABBET_STORED(SymbolSource, kind, input, position)
RABBET_STORED(Tape::Entry, opcode, a, b, c)
RABBET_STORED(Tape, entries)
}  // namespace rabbet

namespace rabbet::runtime {
RABBET_STORED(Operand, storage, index, bytes, bytes_per_point, buffer)
RABBET_STORED(Check, origin, message, detail, redoes)
RABBET_STORED(PackageArgument, dtype, shape, values)
RABBET_STORED(PackageCall, node, inputs, outputs)
RABBET_STORED(CallDetails, package, checks, kind, origins, flops_per_point)
RABBET_STORED(Call, kernel, first_operand, operand_count, first_parameter, rows_per_row, columns,
              scratch_written, may_repeat, slides_window, packs_weights, points, weight_bytes,
              cycles_per_point, details)
RABBET_STORED(Chain, calls, rows, scratch_row_bytes, loop, steps, sweep)
RABBET_STORED(Sweep::Buffer, bytes, is_strip)
RABBET_STORED(Sweep::Access, chain, buffer, writes, rows_per_row, row_rank, element_bytes, extents, strides,
              starts)
RABBET_STORED(Sweep, rows, buffers, accesses)
RABBET_STORED(Output, dtype, shape)
RABBET_STORED(Extension, output, input, axis)
RABBET_STORED(Executable, tape, kernels, weights, arena_bytes, chains, sweeps, outputs, operands, parameters)
}  // namespace rabbet::runtime

namespace rabbet::jit {
RABBET_STORED(Task, node, part)
RABBET_STORED(CarriedInputs, node, read, inputs)
RABBET_STORED(ResumePoint, tasks, live, carried, outputs, takes_model_inputs)
RABBET_STORED(Fixed, sizes, elements)
RABBET_STORED(Exit::HostNode, node, inputs, captures, body, fixed)
RABBET_STORED(Exit, host_nodes, results, next, fixed, reasons, extensions)
RABBET_STORED(GuardRecord::Condition, text, symbols, tape)
RABBET_STORED(GuardRecord, inputs, input_names, symbols, conditions)
RABBET_STORED(Image::WeightPlace, pack, offset)
RABBET_STORED(Image, guard, executable, objects, weights, exit, fixed, hints)
// NOLINTEND(misc-use-internal-linkage)

std::string serialize(const Image& image) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(image);
  return std::move(stream).str();
}

Image deserialize(std::span<const std::byte> bytes) {
  std::istringstream stream{std::string(as_text(bytes))};
  Image image;
  cereal::BinaryInputArchive{stream}(image);
  return image;
}

}  // namespace rabbet::jit
