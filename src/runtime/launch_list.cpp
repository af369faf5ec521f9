#include "runtime/launch_list.hpp"

#include <atomic>
#include <utility>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/memory.hpp"

namespace rabbet::runtime {
namespace {

using schedule::ChainLoad;
using schedule::Split;
using Storage = Operand::Storage;

/// What a core gets from the shared cache.
constexpr double streamed_bytes_per_cycle = 24;
/// A run can be interrupted between tiles, so none takes much longer than this.
constexpr double most_cycles_per_tile = 3e8;
constexpr double least_cycles_to_interrupt = 1e8;

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

/// How many of the rows or columns, which take so long together, make a tile.
std::int64_t tile_of(std::int64_t count, double cycles) {
  if (cycles <= most_cycles_per_tile) return count;
  return 1 + static_cast<std::int64_t>(static_cast<double>(count) * most_cycles_per_tile / cycles);
}

/// What each thread has of a slot of scratch.
enum class Sharing : std::uint8_t { Common, OwnRows, OwnCopy };

/// The call before has pushed it all out of the caches, and planning would wait for it line by line.
void prefetch(const auto&... lists) {
  for (const auto bytes : {std::as_bytes(std::span(lists))...}) {
    for (std::size_t line = 0; line < bytes.size(); line += cache_line) {
      __builtin_prefetch(&bytes[line]);
      asm volatile("");  // GCC removes a loop that only prefetches.
    }
  }
}

class Planner {
 public:
  Planner(LaunchList& list, const Runnable& runnable, std::size_t input_count, const Machine& machine)
      : list_(list), runnable_(runnable), input_count_(static_cast<int>(input_count)), machine_(machine) {}

  void run() {
    plan_for(machine_.threads);
    if (list_.threads > 1 && !has_packages_ && !schedule::is_worth_a_team(cycles_)) plan_for(1);
  }

 private:
  void plan_for(int threads) {
    threads_ = threads;
    cycles_ = 0;
    list_.pointers.clear();
    list_.launches.clear();
    list_.slides.clear();
    list_.phases.clear();
    list_.strips.clear();
    list_.sections.clear();
    list_.outputs.clear();
    list_.most_pointers = 0;
    list_.threads = 1;
    const Executable& executable = *runnable_.executable;
    list_.arena_bytes = value(executable.arena_bytes);
    int loop = -2;
    for (std::span chains(executable.chains); !chains.empty();) {
      const Chain& chain = chains.front();
      if (std::exchange(loop, chain.loop) != chain.loop) {
        list_.sections.push_back({list_.phases.size(), 0, chain.loop < 0 ? 1 : value(chain.steps)});
      }
      scratch_start_ = value(executable.arena_bytes);
      if (chain.sweep < 0) {
        add(chain, {0, value(chain.rows)});
        chains = chains.subspan(1);
      } else {
        add(executable.sweeps[chain.sweep], chains);
        chains = chains.subspan(executable.sweeps[chain.sweep].rows.size());
      }
      list_.sections.back().end_phase = list_.phases.size();
    }
    list_.is_long = cycles_ > least_cycles_to_interrupt;
    for (const Output& output : executable.outputs) {
      list_.outputs.push_back(Tensor::borrow(output.dtype, dims(output.shape), nullptr));
    }
  }

  std::int64_t value(Slot slot) const { return list_.values[slot]; }

  Dims dims(const std::vector<Slot>& slots) const {
    Dims shape;
    for (const Slot size : slots) shape.push_back(value(size));
    return shape;
  }

  ChainLoad load_of(const Call& call) const {
    const double computing = static_cast<double>(value(call.points)) * call.cycles_per_point * share_;
    const double streaming = static_cast<double>(value(call.weight_bytes)) / streamed_bytes_per_cycle;
    return {.rows = rows_.size(),
            .weight_bytes = value(call.weight_bytes),
            .cycles = std::max(computing, streaming),
            .packs_weights = call.packs_weights};
  }

  void add_package_call(const Chain& chain) {
    const Call& call = chain.calls.front();
    has_packages_ = true;
    reserve_scratch(chain, 1, 1, Sharing::Common);
    const auto argument = [&](const PackageArgument& given) {
      return packages::Argument{given.dtype, dims(given.shape),
                                map_to_vector(given.values, [&](Slot slot) { return value(slot); })};
    };
    const PackageCall& package = *call.details->package;
    auto tiled = machine_.tile_package(package.node, map_to_vector(package.inputs, argument),
                                       map_to_vector(package.outputs, argument));
    const std::int64_t blocks = tiled->block_count();
    if (blocks <= 0) return;
    start_phase({.rows = 1},
                {static_cast<int>(std::min<std::int64_t>(blocks, machine_.threads)), /*by_columns=*/true, 1});
    add(call, blocks);
    const std::int64_t workspace = checked_add(scratch_start_, thread_bytes_);
    list_.pointers.push_back({LaunchList::arena_base, workspace});
    list_.arena_bytes = std::max(list_.arena_bytes, checked_add(workspace, tiled->workspace_bytes()));
    list_.launches.back().package = std::move(tiled);
  }

  /// Strips lie above the other buffers, and beneath scratch.
  void add(const Sweep& sweep, std::span<const Chain> chains) {
    const std::vector<Band> bands = cut_into_bands(sweep, list_.values, threads_);
    for (const int i : count_to(sweep.buffers.size())) {
      std::int64_t most = 0;
      for (const Band& band : bands) most = std::max(most, band.bytes[i].size());
      list_.strips.push_back({scratch_start_, checked_add(scratch_start_, round_up(most, cache_line))});
      scratch_start_ = list_.strips.back().end;
    }
    strip_offsets_.resize(list_.strips.size());
    const Band* last = &bands.front();
    for (const Band& band : bands) {
      for (const int i : count_to(sweep.buffers.size())) {
        const std::size_t strip = list_.strips.size() - sweep.buffers.size() + i;
        const std::int64_t start = list_.strips[strip].begin;
        strip_offsets_[strip] = start - band.bytes[i].begin;
        const Stretch kept{band.bytes[i].begin - last->bytes[i].begin, last->bytes[i].size()};
        if (kept.begin > 0 && kept.size() > 0) add_slide({start, start + kept.begin, kept.size()});
      }
      for (const int i : count_to(band.rows.size())) add(chains[i], band.rows[i]);
      last = &band;
    }
  }

  void add_slide(const LaunchList::Slide& slide) {
    list_.phases.push_back({.slide = static_cast<int>(list_.slides.size())});
    list_.slides.push_back(slide);
  }

  void add(const Chain& chain, Stretch rows) {
    if (rows.size() <= 0) return;
    rows_ = rows;
    share_ = static_cast<double>(rows.size()) / static_cast<double>(value(chain.rows));
    ChainLoad total{.rows = rows.size()};
    for (const Slot bytes : chain.scratch_row_bytes) total.scratch_row_bytes += value(bytes);
    for (const Call& call : chain.calls) {
      const ChainLoad load = load_of(call);
      total.weight_bytes += load.weight_bytes;
      total.cycles += load.cycles;
      total.packs_weights |= call.packs_weights;
    }

    if (chain.calls.front().is_package()) return add_package_call(chain);
    cycles_ += total.cycles * static_cast<double>(list_.sections.back().steps);
    if (const auto whole = schedule::split_chain(total, threads_)) {
      reserve_scratch(chain, whole->tile_rows, whole->threads, Sharing::OwnRows);
      start_phase(total, *whole);
      for (const Call& call : chain.calls) add_kernel(call);
    } else {
      add_stage_by_stage(chain);
    }
  }

  void add_stage_by_stage(const Chain& chain) {
    const std::int64_t rows = rows_.size();
    const auto split_of = [&](const Call& call) {
      return schedule::split_stage(load_of(call), value(call.columns), threads_);
    };
    int threads = 1;
    for (const Call& call : chain.calls) threads = std::max(threads, split_of(call).threads);
    const auto repeats = [&](const Call& call) {
      return threads > 1 && call.may_repeat && schedule::is_worth_repeating(load_of(call));
    };
    reserve_scratch(chain, rows, 1 + (std::ranges::any_of(chain.calls, repeats) ? threads : 0),
                    Sharing::Common);
    bool follows_repeated = false;
    for (const Call& call : chain.calls) {
      if (value(call.columns) <= 0) continue;
      const bool is_repeated = repeats(call);
      if (!is_repeated) {
        start_phase(load_of(call), split_of(call));
      } else if (!follows_repeated) {
        start_phase(load_of(call), {.threads = threads, .tile_rows = rows, .repeats = true});
      }
      follows_repeated = is_repeated;
      if (call.scratch_written >= 0)
        sharing_[call.scratch_written] = is_repeated ? Sharing::OwnCopy : Sharing::Common;
      add_kernel(call);
    }
  }

  void reserve_scratch(const Chain& chain, std::int64_t rows, int copies, Sharing sharing) {
    scratch_offsets_.clear();
    thread_bytes_ = 0;
    for (const Slot row_bytes : chain.scratch_row_bytes) {
      scratch_offsets_.push_back(thread_bytes_);
      thread_bytes_ = checked_add(thread_bytes_, round_up(checked_mul(value(row_bytes), rows), cache_line));
    }
    sharing_.assign(chain.scratch_row_bytes.size(), sharing);
    list_.arena_bytes =
        std::max(list_.arena_bytes, checked_add(scratch_start_, checked_mul(thread_bytes_, copies)));
  }

  void add_kernel(const Call& call) {
    const std::int64_t columns = value(call.columns);
    if (columns <= 0) return;
    add(call, columns);
    list_.launches.back().tile_columns =
        call.slides_window ? schedule::window_columns
                           : tile_of(columns, load_of(call).cycles / static_cast<double>(rows_.size()));
  }

  void start_phase(const ChainLoad& load, Split split) {
    split.tile_rows = std::min(split.tile_rows, tile_of(load.rows, load.cycles));
    list_.phases.push_back({list_.launches.size(), list_.launches.size(), rows_, split});
    list_.threads = std::max(list_.threads, split.threads);
  }

  void add(const Call& call, std::int64_t columns) {
    const auto first = static_cast<int>(list_.pointers.size());
    const int count = call.operand_count + (call.is_package() ? 1 : 0);
    list_.launches.push_back({call.is_package() ? nullptr : runnable_.kernels[call.kernel], &call, first,
                              count, call.first_parameter, call.rows_per_row, columns, columns});
    list_.phases.back().end_launch = list_.launches.size();
    list_.most_pointers = std::max(list_.most_pointers, count);
    list_.pointers.resize(first + call.operand_count);
    std::ranges::transform(runnable_.executable->operands_of(call), list_.pointers.begin() + first,
                           [&](const Operand& operand) { return pointer(operand); });
  }

  LaunchList::Pointer pointer(const Operand& operand) const {
    switch (operand.storage) {
      case Storage::Input: return {LaunchList::first_tensor_base + operand.index};
      case Storage::Output: return {LaunchList::first_tensor_base + input_count_ + operand.index};
      case Storage::Weight:
        return {LaunchList::null_base, reinterpret_cast<std::intptr_t>(runnable_.weights[operand.index])};
      case Storage::Arena: return {LaunchList::arena_base, value(operand.index)};
      case Storage::Strip: return {LaunchList::arena_base, strip_offsets_[operand.index]};
      case Storage::Scratch: break;
    }
    const std::int64_t offset = scratch_start_ + scratch_offsets_[operand.index];
    const std::int64_t origin = offset - rows_.begin * value(operand.bytes);
    switch (sharing_[operand.index]) {
      case Sharing::Common: return {LaunchList::arena_base, origin};
      case Sharing::OwnCopy: return {LaunchList::arena_base, origin + thread_bytes_, 0, thread_bytes_};
      case Sharing::OwnRows: break;
    }
    return {LaunchList::arena_base, offset, value(operand.bytes), thread_bytes_};
  }

  LaunchList& list_;
  const Runnable& runnable_;
  int input_count_;
  const Machine& machine_;

  Stretch rows_;      ///< Those of the current chain that are being planned.
  double share_ = 1;  ///< Of all its rows.
  std::vector<std::int64_t> strip_offsets_;
  std::vector<std::int64_t> scratch_offsets_;
  std::vector<Sharing> sharing_;  ///< By slot, as it was last written.
  std::int64_t scratch_start_ = 0;
  std::int64_t thread_bytes_ = 0;
  int threads_ = 1;
  double cycles_ = 0;
  bool has_packages_ = false;  ///< Their time is not known.
};

}  // namespace

Runnable::Runnable(const Executable& executable, std::span<void* const> kernels, std::vector<void*> weights)
    : executable(&executable),
      kernels(map_to_vector(kernels,
                            [](void* address) { return reinterpret_cast<loop::KernelFunction>(address); })),
      weights(std::move(weights)),
      id(next_id()) {}

void LaunchList::plan(const Runnable& runnable, std::span<const std::int64_t> symbols,
                      std::size_t input_count, const Machine& machine) {
  const Executable& executable = *runnable.executable;
  prefetch(executable.tape.entries, executable.chains, executable.operands, executable.parameters,
           runnable.weights, values, pointers, parameters, launches);
  for (const Chain& chain : executable.chains) prefetch(chain.calls, chain.scratch_row_bytes);

  executable.tape.evaluate(symbols, values);
  parameters.resize(executable.parameters.size());
  std::ranges::transform(executable.parameters, parameters.begin(), [&](Slot slot) { return values[slot]; });
  Planner(*this, runnable, input_count, machine).run();
}

}  // namespace rabbet::runtime
