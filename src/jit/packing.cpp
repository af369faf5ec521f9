#include "jit/packing.hpp"

#include <cstring>
#include <unordered_set>
#include <utility>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/memory.hpp"
#include "rabbet/interrupt.hpp"
#include "runtime/context.hpp"

namespace rabbet::jit {
namespace {

using schedule::Buffer;

std::int64_t size_of(const Buffer& buffer) { return buffer.bytes().constant_term(); }

/// The setup stages that the wanted weights need, each as a chain of its own.
runtime::Executable assemble_setup(const schedule::Plan& plan, std::unordered_set<Digest> wanted,
                                   runtime::Functions& functions) {
  schedule::Plan setup{.buffers = plan.buffers};
  // A weight that the graph computes twice has two buffers with one key, and is made once.
  std::unordered_map<Digest, schedule::BufferId> first_with_key;
  for (const schedule::Stage& stage : plan.setup)
    first_with_key.emplace(plan.buffers[stage.store().id].key, stage.store().id);
  for (auto stage = plan.setup.rbegin(); stage != plan.setup.rend(); ++stage) {
    const Digest& key = plan.buffers[stage->store().id].key;
    if (!wanted.contains(key) || first_with_key[key] != stage->store().id) continue;
    setup.stages.push_back(*stage);
    for (const schedule::Term& term : stage->terms) {
      if (term.accesses_memory()) wanted.insert(plan.buffers[term.id].key);
    }
  }
  std::ranges::reverse(setup.stages);
  schedule::Chains chains{.scratch_row_bytes = std::vector<std::optional<Expr>>(plan.buffers.size())};
  for (const int stage : count_to(setup.stages.size()))
    chains.list.push_back({{stage}, setup.stages[stage].rows()});
  return runtime::assemble(setup, chains, plan_memory(setup, chains), {}, functions);
}

std::span<const std::byte> bytes_of(const Buffer& source) {
  return {static_cast<const std::byte*>(source.source.data), static_cast<std::size_t>(size_of(source))};
}

void release(const graph::Model& model, std::span<const std::byte> bytes) {
  for (const auto& file : model.files) file->release(bytes);
}

/// Piece by piece, so that a large table is never in memory twice.
void move_out_of_file(const graph::Model& model, std::span<const std::byte> bytes, std::byte* to) {
  constexpr std::size_t piece_bytes = 2 << 20;
  for (std::size_t start = 0; start < bytes.size(); start += piece_bytes) {
    const auto piece = bytes.subspan(start, std::min(piece_bytes, bytes.size() - start));
    prefault(to + start, std::ssize(piece));
    std::memcpy(to + start, piece.data(), piece.size());
    release(model, piece);
  }
}

}  // namespace

Packing::Packing(const schedule::Plan& plan, std::span<const Digest> keys, WeightStore& store,
                 runtime::Functions& functions)
    : store_(store), keys_(keys) {
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.is_constant()) buffers_[buffer.key] = &buffer;
  }
  for (const Digest& key : keys) {
    if (auto weight = store.find(key)) {
      weights_[key] = *std::move(weight);
    } else {
      missing_.push_back(key);
    }
  }
  setup_ = assemble_setup(plan, {missing_.begin(), missing_.end()}, functions);
}

void Packing::allocate_pack() {
  auto pack = std::make_shared<WeightPack>(WeightPack{.key = digest_of(missing_)});
  std::int64_t end = 0;
  for (const Digest& key : missing_) {
    weights_[key] = {pack, end};
    end = checked_add(end, round_up(size_of(*buffers_[key]), cache_line));
  }
  const auto memory = allocate_pages(end);
  pack->bytes = {memory.get(), static_cast<std::size_t>(end)};
  pack->owner = memory;
}

/// A few stages at a time, and what they are the last to read leaves memory at once.
void Packing::run_setup(const GraphIndex& graph, std::span<void* const> kernels, int threads) {
  const std::vector<runtime::Chain> chains = std::exchange(setup_.chains, {});
  std::vector<const runtime::Chain*> last_user(setup_.weights.size());
  for (const runtime::Chain& chain : chains) {
    for (const runtime::Operand& operand : setup_.operands_of(chain.calls.front()))
      last_user[operand.index] = &chain;
  }
  const std::unordered_set<Digest> missing(missing_.begin(), missing_.end());
  std::vector<void*> addresses(setup_.weights.size());
  for (const int i : count_to(addresses.size())) {
    const Digest& key = setup_.weights[i];
    addresses[i] =
        missing.contains(key) ? const_cast<std::byte*>(weights_[key].data()) : buffers_[key]->source.data;
  }

  std::vector<std::shared_ptr<std::byte>> intermediates(addresses.size());
  std::vector<int> is_touched(addresses.size());
  runtime::Context context({threads});
  std::vector<int> used;
  std::int64_t used_bytes = 0;
  for (const runtime::Chain& chain : chains) {
    setup_.chains.push_back(chain);
    for (const runtime::Operand& operand : setup_.operands_of(chain.calls.front())) {
      used.push_back(operand.index);
      used_bytes += page_bytes + size_of(*buffers_[setup_.weights[operand.index]]);
    }
    // A run is planned with all the weights, so small stages go together.
    if (used_bytes < 256 * std::ssize(addresses) && &chain != &chains.back()) continue;
    InterruptWatch::poll();
    for (const int i : used) {
      if (addresses[i] != nullptr) continue;
      intermediates[i] = allocate_pages(size_of(*buffers_[setup_.weights[i]]));
      addresses[i] = intermediates[i].get();
    }
    for (const int i : used) {
      const Buffer& buffer = *buffers_[setup_.weights[i]];
      if (buffer.kind == Buffer::Kind::Weight && !std::exchange(is_touched[i], 1))
        prefault(static_cast<std::byte*>(addresses[i]), size_of(buffer));
    }

    std::vector<Tensor> no_outputs;
    if (const auto fault = context.run({setup_, kernels, addresses}, {}, {}, no_outputs))
      graph.blame(fault->node, fault->error);
    setup_.chains.clear();
    used_bytes = 0;
    for (const int i : std::exchange(used, {})) {
      if (last_user[i] > &chain) continue;
      intermediates[i].reset();
      if (const Buffer& buffer = *buffers_[setup_.weights[i]]; buffer.kind == Buffer::Kind::Source)
        release(graph.model(), bytes_of(buffer));
    }
  }
}

std::vector<Weight> Packing::run(const GraphIndex& graph, std::span<void* const> kernels, int threads) {
  if (!missing_.empty()) {
    allocate_pack();
    for (const Digest& key : missing_) {
      const Buffer& buffer = *buffers_[key];
      if (buffer.kind == Buffer::Kind::Source)
        move_out_of_file(graph.model(), bytes_of(buffer), const_cast<std::byte*>(weights_[key].data()));
    }

    run_setup(graph, kernels, threads);
    for (const Digest& key : missing_) store_.add(key, weights_[key]);
  }
  return map_to_vector(keys_, [&](const Digest& key) { return weights_[key]; });
}

}  // namespace rabbet::jit
