#include "schedule/loop/kernel_memo.hpp"

#include "base/algorithm.hpp"

namespace rabbet::loop {
namespace {

using namespace schedule;

// A structured binding must name every field, so one that is added and not hashed does not compile.

void hash_strategy(Hasher& hash, const Vectorized& how) {
  const auto& [a, b, c, d, e, f, g, h, i] = how;
  hash(a, b, c, d, e, f, g, h, i);
}

void hash_strategy(Hasher& hash, const Tiled& how) {
  const auto& [a, b, c, d, e, f, g, h, i] = how;
  hash(a, b, c, d, e, f, g, h, i);
}

void hash_strategy(Hasher& /*hash*/, const auto& /*how*/) {}

/// Also lists the stage's buffers.
Digest form_of(const Stage& stage, std::vector<BufferId>& buffers) {
  const auto& [axes, inner, terms, next_id, row_rank, strategy, step, origins] = stage;
  Hasher hash;
  hash(axes.size(), inner.size(), next_id, row_rank, strategy.index(), step ? step->id : -1);
  for (const auto* list : {&axes, &inner}) {
    for (const Axis& axis : *list) hash(axis.id, axis.extent);
  }
  std::visit([&](const auto& how) { hash_strategy(hash, how); }, strategy);
  for (const Term& term : terms) {
    const auto& [kind, dtype, op, operands, bindings, id, expr, valid, number, message, redoes, summing,
                 ahead] = term;
    hash(kind, dtype, op, operands, bindings, expr, valid, redoes, summing, ahead);
    ir::hash_into(hash, number);
    if (kind != Term::Kind::Check) hash(term.accesses_memory() ? intern(buffers, id) : id);
  }
  return hash.digest();
}

}  // namespace

Kernel KernelMemo::kernel_for(const Stage& stage) {
  std::vector<BufferId> buffers;
  const Digest form = form_of(stage, buffers);
  if (const auto known = kernels_.find(form); known != kernels_.end()) {
    Kernel kernel = known->second;
    for (BufferId& id : kernel.buffers) id = buffers[id];
    return kernel;
  }
  Kernel kernel = emit_kernel(stage);
  kernels_[form] = {
      .function = {.name = kernel.function.name},
      .buffers = map_to_vector(kernel.buffers, [&](BufferId id) { return intern(buffers, id); }),
      .parameters = kernel.parameters,
      .checks = kernel.checks,
      .routine = kernel.routine};
  return kernel;
}

}  // namespace rabbet::loop
