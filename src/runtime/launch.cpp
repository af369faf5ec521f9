#include "runtime/launch.hpp"

#include <alloca.h>
#include <fmt/core.h>

#include <cstring>
#include <mutex>
#include <utility>

#include "base/processor.hpp"
#include "rabbet/interrupt.hpp"
#include "runtime/relay.hpp"
#include "runtime/team.hpp"

namespace rabbet::runtime {
namespace {

using Phase = LaunchList::Phase;

class Run {
 public:
  Run(const LaunchList& list, std::span<std::byte* const> bases, std::uint64_t seed, Timeline::Run* timed,
      StringStore* strings)
      : list_(list), bases_(bases), seed_(seed), timed_(timed), strings_(strings) {}

  void through_phases(const auto& run_phase) {
    auto** pointers = static_cast<void**>(alloca(sizeof(void*) * list_.most_pointers));
    loop::Block block{.seed = seed_};
    for (const LaunchList::Section& section : list_.sections) {
      for (block.step = 0; block.step < section.steps; ++block.step) {
        for (std::size_t i = section.first_phase; i < section.end_phase; ++i) {
          const Phase& phase = list_.phases[i];
          run_phase(phase.split.threads, [&](int part) { run_part(phase, part, block, pointers); });
        }
      }
    }
  }

  std::optional<Fault> fault() const { return fault_; }

 private:
  /// Only the caller has a watch. The others learn of it before the next phase, which would read what is
  /// missing.
  bool is_interrupted() {
    if (!list_.is_long) return false;
    if (InterruptWatch::has_fired()) is_interrupted_ = true;
    return is_interrupted_;
  }

  void slide(const LaunchList::Slide& slide) const {
    std::byte* arena = bases_[LaunchList::arena_base];
    std::memmove(arena + slide.to, arena + slide.from, slide.bytes);
  }

  void run_part(const Phase& phase, int part, loop::Block& block, void** pointers) {
    if (phase.slide >= 0) return slide(list_.slides[phase.slide]);
    const auto [threads, by_columns, tile_rows, repeats] = phase.split;
    const bool by_rows = threads > 1 && !by_columns && !repeats;
    const auto cut = [&](int parts) { return phase.rows.begin + phase.rows.size() * parts / threads; };
    const std::int64_t end = by_rows ? cut(part + 1) : phase.rows.end;
    for (std::int64_t row = by_rows ? cut(part) : phase.rows.begin; row < end; row += tile_rows) {
      if (is_interrupted()) return;
      for (std::size_t i = phase.first_launch; i < phase.end_launch; ++i) {
        const LaunchList::Launch& launch = list_.launches[i];
        block.row_begin = row * launch.rows_per_row;
        block.row_end = std::min(row + tile_rows, end) * launch.rows_per_row;
        block.column_begin = by_columns ? launch.columns * part / threads : 0;
        block.column_end = by_columns ? launch.columns * (part + 1) / threads : launch.columns;
        for (int j = 0; j < launch.pointer_count; ++j) {
          const LaunchList::Pointer& pointer = list_.pointers[launch.first_pointer + j];
          const std::int64_t offset = pointer.offset + part * pointer.thread_bytes - row * pointer.row_bytes;
          const auto base = reinterpret_cast<std::intptr_t>(bases_[pointer.base]);
          pointers[j] = reinterpret_cast<void*>(base + offset);  // NOLINT(performance-no-int-to-ptr)
        }
        const auto start = timed_ == nullptr ? Timeline::Clock::time_point() : Timeline::Clock::now();
        if (launch.package) {
          run_package(i, block, pointers, pointers[launch.pointer_count - 1]);
        } else {
          run_kernel(i, block, pointers);
        }
        if (timed_ != nullptr) timed_->events[part].push_back({i, start, Timeline::Clock::now()});
      }
    }
  }

  void run_kernel(std::size_t i, loop::Block& block, void** pointers) {
    const LaunchList::Launch& launch = list_.launches[i];
    for (const std::int64_t end = block.column_end; block.column_begin < end && !is_interrupted();
         block.column_begin = block.column_end) {
      block.column_end = std::min(block.column_begin + launch.tile_columns, end);
      launch.kernel(pointers, list_.parameters.data() + launch.first_parameter, &block);
    }
    if (block.failed_check != 0) report_check(i, block);
  }

  void run_package(std::size_t launch, const loop::Block& block, void* const* tensors, void* workspace) {
    // After a fault the tensors hold stand-ins, which must not reach another process.
    if (const std::scoped_lock lock(mutex_); fault_) return;
    try {
      list_.launches[launch].package->launch(block.column_begin, block.column_end, tensors, workspace,
                                             strings_);
    } catch (const Error& error) {
      record(launch, {list_.launches[launch].call->details->package->node, error});
    }
  }

  void report_check(std::size_t launch, loop::Block& block) {
    const Check& check =
        list_.launches[launch].call->details->checks[std::exchange(block.failed_check, 0) - 1];
    const std::string message =
        fmt::format(fmt::runtime(check.message), block.failed_value, list_.values[check.detail]);
    record(launch, {check.origin, Error(ErrorKind::InvalidInput, message), check.redoes});
  }

  void record(std::size_t launch, Fault fault) {
    const std::scoped_lock lock(mutex_);
    if (fault_ && faulty_launch_ <= launch) return;
    fault_ = std::move(fault);
    faulty_launch_ = launch;
  }

  const LaunchList& list_;
  std::span<std::byte* const> bases_;
  std::uint64_t seed_;
  Timeline::Run* timed_;
  StringStore* strings_;
  std::atomic<bool> is_interrupted_ = false;
  std::mutex mutex_;
  std::optional<Fault> fault_;
  std::size_t faulty_launch_ = 0;
};

bool run_together(Run& run, int threads) {
  const std::span claims(static_cast<Relay::Claim*>(alloca(sizeof(Relay::Claim) * threads)), threads);
  std::ranges::uninitialized_default_construct(claims);
  Relay relay(claims);
  return run_on_team(threads, [&](int thread) {
    Relay::Runner runner(relay, thread);
    run.through_phases([&](int parts, const auto& work) { runner.run_phase(parts, work); });
  });
}

}  // namespace

std::optional<Fault> launch(const LaunchList& list, std::span<std::byte* const> bases, std::uint64_t seed,
                            Timeline::Run* timed, StringStore* strings) {
  Run run(list, bases, seed, timed, strings);
  if (list.threads == 1 || !run_together(run, list.threads)) {
    run.through_phases([](int parts, const auto& work) {
      for (int part = 0; part < parts; ++part) work(part);
    });
  }
  if (list.is_long) InterruptWatch::poll();
  return run.fault();
}

// The clock is the seed: unlike the state of a generator, it is not copied by a fork.
std::uint64_t fresh_seed(const void* caller) {
  return processor_ticks() + (reinterpret_cast<std::uintptr_t>(caller) << 20);
}

}  // namespace rabbet::runtime
