#include "runtime/assemble.hpp"

#include <utility>

#include "base/algorithm.hpp"
#include "base/memory.hpp"
#include "rabbet/interrupt.hpp"
#include "schedule/axes.hpp"
#include "schedule/loop/kernel_memo.hpp"
#include "schedule/sweeps.hpp"

namespace rabbet::runtime {
namespace {

using schedule::Buffer;
using schedule::BufferId;
using schedule::Stage;
using Storage = Operand::Storage;

double cycles_per_point(const Stage& stage) {
  const auto operations = static_cast<double>(stage.terms.size());
  return std::visit(
      Overloaded{
          [](const schedule::Tiled& tile) {
            return (tile.skips_zeros() ? tile.depth / 3.0 : tile.pairs() ? 1 : 0.5) / tile.lanes;
          },
          [&](const schedule::Vectorized& how) { return operations / 2 / how.lanes; },
          [&](const auto&) { return operations; },
      },
      stage.strategy);
}

int flops_per_point(const Stage& stage) {
  if (const auto* tile = std::get_if<schedule::Tiled>(&stage.strategy)) return 2 * tile->depth;
  return stage.reduction() && stage[*stage.reduction()].operands.size() == 2 ? 2 : 0;
}

bool packs_weights(const Stage& stage) {
  const auto* tile = std::get_if<schedule::Tiled>(&stage.strategy);
  return tile != nullptr && tile->right == schedule::Tiled::Right::PackedLate && tile->outer_batch_rank == 0;
}

bool slides_window(const Stage& stage) {
  const auto* how = std::get_if<schedule::Vectorized>(&stage.strategy);
  return how != nullptr && how->spans_lines;
}

int rows_per_row(const Stage& stage, const schedule::Chain& chain) {
  if (stage.rows() == chain.rows) return 1;
  return static_cast<int>(exact_quotient(stage.rows(), chain.rows)->constant_term());
}

std::string kind_of(const Stage& stage) {
  if (stage.is<schedule::Tiled>()) return "product";
  if (stage.is<schedule::Ordered>()) return "ordered";
  return stage.reduction() ? "reduction" : "elementwise";
}

class Assembler {
 public:
  Assembler(const schedule::Plan& plan, const schedule::Chains& chains, const schedule::MemoryPlan& memory,
            Functions& functions)
      : plan_(plan),
        chains_(chains),
        memory_(memory),
        functions_(functions),
        slot_(result_.tape),
        writers_(plan.buffers.size()),
        arena_offsets_(plan.buffers.size()) {
    for (const Stage& stage : plan.stages) ++writers_[stage.store().id];
  }

  Executable run(std::span<const Shape> output_shapes) {
    slot_(0);  // The slot of everything that is left at its default.
    lay_out_arena();
    for (const int position : count_to(chains_.list.size())) result_.chains.push_back(chain(position));
    result_.outputs.resize(output_shapes.size());
    for (const Buffer& buffer : plan_.buffers) {
      if (buffer.kind != Buffer::Kind::Output || output_shapes.empty()) continue;
      result_.outputs[buffer.index] = {buffer.dtype,
                                       map_to_vector(output_shapes[buffer.index], std::ref(slot_))};
    }
    return std::move(result_);
  }

 private:
  void lay_out_arena() {
    std::vector<Slot> ends(plan_.buffers.size());
    for (const auto& [id, beneath] : memory_.arena) {
      arena_offsets_[id] = slot_.largest(map_to_vector(beneath, [&](BufferId other) { return ends[other]; }));
      ends[id] =
          slot_.sum(arena_offsets_[id], slot_(ceil_div(plan_.buffers[id].bytes(), cache_line) * cache_line));
    }
    result_.arena_bytes = slot_.largest(std::move(ends));
  }

  void start_sweep(int first) {
    Sweep& sweep = result_.sweeps.emplace_back();
    const auto slots = [&](const Shape& sizes) { return map_to_vector(sizes, std::ref(slot_)); };
    earlier_swept_ += static_cast<int>(std::exchange(swept_, {}).size());
    for (const schedule::Chain& chain : std::span(chains_.list).subspan(first)) {
      if (chain.sweep != first) break;
      for (const int id : chain.stages) {
        const Stage& stage = plan_.stages[id];
        for (const auto& [buffer, writes, strides, starts] : schedule::footprints_of(stage)) {
          if (chains_.scratch_row_bytes[buffer] || (!writes && !contains(swept_, buffer))) continue;
          sweep.accesses.push_back({.chain = static_cast<int>(sweep.rows.size()),
                                    .buffer = intern(swept_, buffer),
                                    .writes = writes,
                                    .rows_per_row = rows_per_row(stage, chain),
                                    .row_rank = stage.row_rank,
                                    .element_bytes = static_cast<int>(size_of(plan_.buffers[buffer].dtype)),
                                    .extents = slots(extents_of(schedule::joined(stage.axes, stage.inner))),
                                    .strides = slots(strides),
                                    .starts = slots(starts)});
        }
      }
      sweep.rows.push_back(slot_(chain.rows));
    }
    for (const BufferId id : swept_)
      sweep.buffers.push_back({slot_(plan_.buffers[id].bytes()), chains_.is_strip[id]});
  }

  Chain chain(int position) {
    const schedule::Chain& source = chains_.list[position];
    Chain chain{.rows = slot_(source.rows)};
    if (source.sweep == position) start_sweep(position);
    if (source.sweep >= 0) chain.sweep = static_cast<int>(result_.sweeps.size()) - 1;
    for (const int id : source.stages) {
      chain.calls.push_back(call(plan_.stages[id]));
      chain.calls.back().rows_per_row = rows_per_row(plan_.stages[id], source);
    }
    for (const auto& buffers : memory_.scratch_slots[position]) {
      chain.scratch_row_bytes.push_back(slot_.largest(
          map_to_vector(buffers, [&](BufferId id) { return slot_(*chains_.scratch_row_bytes[id]); })));
    }
    if (source.step) {
      chain.loop = source.step->id;
      chain.steps = slot_(source.step->extent);
    }
    return chain;
  }

  Call package_call(const Stage& stage, const ir::Call& call) {
    const auto argument = [&](const ir::CallArgument& given) {
      return PackageArgument{given.dtype, map_to_vector(given.shape, std::ref(slot_)),
                             map_to_vector(given.values, std::ref(slot_))};
    };
    const PackageCall package{call.node, map_to_vector(call.inputs, argument),
                              map_to_vector(call.outputs, argument)};
    return {
        .first_operand = add_operands(stage, map_to_vector(stage.terms, &schedule::Term::id)),
        .operand_count = static_cast<int>(stage.terms.size()),
        .details = std::make_shared<CallDetails>(
            CallDetails{.package = package, .kind = "package", .origins = stage.origins}),
    };
  }

  Call call(const Stage& stage) {
    InterruptWatch::poll();
    if (const auto* packaged = std::get_if<schedule::Packaged>(&stage.strategy))
      return package_call(stage, packaged->call);
    loop::Kernel kernel = memo_.kernel_for(stage);
    const BufferId written = stage.store().id;
    const bool writes_scratch = chains_.scratch_row_bytes[written].has_value();
    const auto check = [&](int id) {
      return Check{stage[id].id, stage[id].message, slot_(stage[id].expr), stage[id].redoes};
    };
    Call call{
        .kernel = index_of_kernel(kernel.function.name),
        .first_operand = add_operands(stage, kernel.buffers),
        .operand_count = static_cast<int>(kernel.buffers.size()),
        .first_parameter = add_parameters(map_to_vector(kernel.parameters, std::ref(slot_))),
        .columns = slot_(stage.columns()),
        .scratch_written = writes_scratch ? memory_.slot_of[written] : -1,
        .may_repeat = writes_scratch && writers_[written] == 1 && stage.is<schedule::Vectorized>(),
        .slides_window = slides_window(stage),
        .packs_weights = packs_weights(stage),
        .points = slot_(product(extents_of(stage.axes)) * product(extents_of(stage.inner))),
        .weight_bytes = slot_(weight_bytes_of(stage, kernel.buffers)),
        .cycles_per_point = cycles_per_point(stage),
        .details = std::make_shared<CallDetails>(CallDetails{.checks = map_to_vector(kernel.checks, check),
                                                             .kind = kind_of(stage),
                                                             .origins = stage.origins,
                                                             .flops_per_point = flops_per_point(stage)}),
    };
    if (!kernel.routine.empty() && !functions_.contains(kernel.routine))
      functions_[kernel.routine] = loop::emit_routine(stage);
    functions_.try_emplace(result_.kernels[call.kernel], std::move(kernel.function));
    return call;
  }

  /// What every row reads: of a product that is the right factor, whether or not it is a constant.
  Expr weight_bytes_of(const Stage& stage, const std::vector<BufferId>& buffers) const {
    const auto* tile = std::get_if<schedule::Tiled>(&stage.strategy);
    if (tile != nullptr && tile->outer_batch_rank == 0) {
      const DType dtype = stage.right_factor().dtype;
      return product(extents_of(std::span(stage.axes).subspan(stage.row_rank))) *
             product(extents_of(stage.inner)) * (tile->depth * size_of(dtype));
    }
    Expr bytes;
    for (const BufferId id : buffers) {
      if (plan_.buffers[id].kind == Buffer::Kind::Weight) bytes += plan_.buffers[id].bytes();
    }
    return bytes;
  }

  int index_of_kernel(const std::string& name) {
    const auto [entry, is_new] = kernel_indices_.try_emplace(name, result_.kernels.size());
    if (is_new) result_.kernels.push_back(name);
    return entry->second;
  }

  int add_operands(const Stage& stage, const std::vector<BufferId>& buffers) {
    for (const BufferId id : buffers) result_.operands.push_back(operand(stage, id));
    return static_cast<int>(result_.operands.size() - buffers.size());
  }

  int add_parameters(const std::vector<Slot>& slots) {
    const auto [first, is_new] = first_parameters_.try_emplace(slots, result_.parameters.size());
    if (is_new) append(result_.parameters, slots);
    return first->second;
  }

  Operand operand(const Stage& stage, BufferId id) {
    const auto [storage, index] = place_of(id);
    const auto accesses = std::ranges::count_if(
        stage.terms, [&](const schedule::Term& term) { return term.accesses_memory() && term.id == id; });
    const Buffer& buffer = plan_.buffers[id];
    return {storage, index, slot_(chains_.scratch_row_bytes[id].value_or(buffer.bytes())),
            static_cast<int>(accesses * size_of(buffer.dtype)), id};
  }

  std::pair<Storage, int> place_of(BufferId id) {
    const Buffer& buffer = plan_.buffers[id];
    if (buffer.is_constant()) {
      const auto [entry, is_new] = weight_indices_.try_emplace(buffer.key, result_.weights.size());
      if (is_new) result_.weights.push_back(buffer.key);
      return {Storage::Weight, entry->second};
    }
    if (buffer.kind != Buffer::Kind::Temporary)
      return {buffer.kind == Buffer::Kind::Input ? Storage::Input : Storage::Output, buffer.index};
    if (chains_.scratch_row_bytes[id]) return {Storage::Scratch, memory_.slot_of[id]};
    if (chains_.is_strip[id]) return {Storage::Strip, earlier_swept_ + intern(swept_, id)};
    return {Storage::Arena, arena_offsets_[id]};
  }

  const schedule::Plan& plan_;
  const schedule::Chains& chains_;
  const schedule::MemoryPlan& memory_;
  Functions& functions_;
  loop::KernelMemo memo_;
  Executable result_;
  TapeWriter slot_;
  std::vector<int> writers_;         ///< By buffer.
  std::vector<Slot> arena_offsets_;  ///< By buffer.
  std::vector<BufferId> swept_;      ///< The buffers of the latest sweep.
  int earlier_swept_ = 0;
  std::unordered_map<std::string, int> kernel_indices_;
  std::unordered_map<Digest, int> weight_indices_;
  std::map<std::vector<Slot>, int> first_parameters_;
};

}  // namespace

Executable assemble(const schedule::Plan& plan, const schedule::Chains& chains,
                    const schedule::MemoryPlan& memory, std::span<const Shape> output_shapes,
                    Functions& functions) {
  return Assembler(plan, chains, memory, functions).run(output_shapes);
}

}  // namespace rabbet::runtime
