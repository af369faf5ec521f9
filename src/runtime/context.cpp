#include "runtime/context.hpp"

#include "base/checked.hpp"
#include "base/memory.hpp"
#include "runtime/team.hpp"

namespace rabbet::runtime {
namespace {

constexpr std::size_t max_launch_lists = 16;
constexpr std::uint64_t calls_between_trims = 32;
/// An arena up to this size is not worth giving back.
constexpr std::int64_t small_arena = 8 << 20;
/// More could fail a call that fits, where the address space is limited.
constexpr std::int64_t most_spare_bytes = 64 << 20;
/// A copy of less is not worth waking a thread for.
constexpr std::int64_t least_bytes_per_thread = 256 << 10;

void prefault_together(std::byte* pages, std::int64_t count, int threads) {
  constexpr std::int64_t piece = 2 << 20;
  run_jobs(static_cast<int>(ceil_div(count, piece)), threads,
           [&](int i) { prefault(pages + i * piece, std::min(piece, count - i * piece)); });
}

void extend(std::span<const Extension> extensions, std::int64_t row_step, std::span<const Tensor> inputs,
            std::span<Tensor> outputs, int threads) {
  std::int64_t moved = 0;
  for (const auto& [output, input, axis] : extensions) {
    outputs[output] = make_room(inputs[input], outputs[output].shape, axis, row_step);
    if (outputs[output].data != inputs[input].data) moved += inputs[input].byte_count();
  }
  if (moved == 0) return;
  run_jobs(static_cast<int>(extensions.size()),
           static_cast<int>(std::min<std::int64_t>(threads, moved / least_bytes_per_thread)),
           [&](int i) { copy_past(inputs[extensions[i].input], outputs[extensions[i].output]); });
}

}  // namespace

const LaunchList& Context::list_for(const Runnable& runnable, std::span<const std::int64_t> values,
                                    std::size_t input_count) {
  auto found = std::ranges::find_if(recent_, [&](const auto& entry) {
    return entry->runnable == runnable.id && std::ranges::equal(entry->symbols, values);
  });
  if (found == recent_.end()) {
    if (recent_.size() < max_launch_lists) recent_.push_back(std::make_unique<Entry>());
    found = recent_.end() - 1;
    Entry& entry = **found;
    entry.runnable = 0;  // Planning may fail.
    entry.list.plan(runnable, values, input_count, machine_);
    entry.symbols.assign(values.begin(), values.end());
    entry.runnable = runnable.id;
  }
  std::rotate(recent_.begin(), found, found + 1);
  return recent_.front()->list;
}

std::optional<Fault> Context::run(const Runnable& runnable, std::span<const std::int64_t> values,
                                  std::span<const Tensor> inputs, std::vector<Tensor>& outputs,
                                  Timeline* timeline) {
  const LaunchList& list = list_for(runnable, values, inputs.size());
  if (list.arena_bytes > arena_bytes_) {
    // With room to grow, since pages cost nothing until they are touched.
    const std::int64_t bytes =
        checked_add(list.arena_bytes, std::min(list.arena_bytes / 2, most_spare_bytes));
    arena_.reset();
    arena_bytes_ = 0;
    arena_ = allocate_pages(bytes);
    arena_bytes_ = bytes;
    supplied_bytes_ = 0;
  }
  if (list.arena_bytes > supplied_bytes_) {
    prefault_together(arena_.get() + supplied_bytes_, list.arena_bytes - supplied_bytes_, machine_.threads);
    supplied_bytes_ = list.arena_bytes;
  }
  recently_needed_ = std::max(recently_needed_, list.arena_bytes);

  bases_.assign({nullptr, arena_.get()});
  for (const Tensor& input : inputs) bases_.push_back(static_cast<std::byte*>(input.data));
  outputs = list.outputs;
  if (!runnable.extensions.empty())
    extend(runnable.extensions, values.back(), inputs, outputs, machine_.threads);
  for (Tensor& output : outputs) {
    if (!output.owner) {
      auto memory = allocate_bytes(checked_mul(output.element_count(), size_of(output.dtype)));
      output.data = memory.get();
      output.owner = std::move(memory);
    }
    bases_.push_back(static_cast<std::byte*>(output.data));
  }
  return launch(list, bases_, fresh_seed(this),
                timeline == nullptr ? nullptr : &timeline->add(*runnable.executable, list), &strings);
}

void Context::trim() {
  if (arena_bytes_ > small_arena && arena_bytes_ > 4 * recently_needed_) {
    arena_.reset();
    arena_bytes_ = 0;
  }
  recently_needed_ = 0;
}

ContextPool::Lease ContextPool::lease() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    idle_.reserve(all_.size() + 1);
    idle_.push_back(all_.emplace_back(std::make_unique<Context>(machine_)).get());
  }
  Lease lease(idle_.back(), {this});
  idle_.pop_back();
  return lease;
}

void ContextPool::Return::operator()(Context* context) const {
  context->strings.clear();
  const std::scoped_lock lock(pool->mutex_);
  pool->idle_.push_back(context);
  // All of them, since one that served a burst of calls may never be lent again.
  if (++pool->calls_ % calls_between_trims == 0) std::ranges::for_each(pool->idle_, &Context::trim);
}

}  // namespace rabbet::runtime
