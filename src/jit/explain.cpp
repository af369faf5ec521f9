#include "jit/explain.hpp"

#include <fmt/core.h>

#include "base/algorithm.hpp"

namespace rabbet::jit {
namespace {

std::string label_of(const GraphIndex& graph, int id) {
  const graph::Node& node = graph.node(id);
  const bool has_output = !node.outputs.empty() && node.outputs.front() != graph::absent;
  return fmt::format("{} '{}'", node.op_type,
                     node.name.empty() && has_output ? graph.name_of(node.outputs.front()) : node.name);
}

std::string sizes_of(const GuardRecord& guard, const std::vector<std::int64_t>& symbols) {
  std::vector<int> ids = count_to(guard.symbols.size());
  std::erase_if(ids, [&](int id) { return guard.symbols[id].kind == SymbolSource::Kind::Stride; });
  return join(ids, ", ",
              [&](int id) { return fmt::format("{} = {}", guard.name_of_symbol(id), symbols[id]); });
}

Explanation::Variant explain_variant(const GraphIndex& graph, const Variant& variant,
                                     const runtime::Machine& machine) {
  const Image& image = variant.slice->image();
  runtime::LaunchList list;
  list.plan(variant.slice->runnable(), image.hints, image.guard.inputs.size(), machine);
  KernelList kernels(graph);
  kernels.add(image.executable);
  return {
      .guard = image.guard.lines(),
      .ends = image.exit.reasons,
      .kernels = kernels.kernels(),
      .buffers = map_to_vector(runtime::arena_uses(image.executable, list),
                               [&](const auto& use) { return kernels.describe(use); }),
      .specializations =
          map_to_vector(variant.specializations,
                        [&](const auto& special) { return sizes_of(image.guard, special.symbols); }),
      .hits = variant.hits,
      .code_bytes = variant.slice->code_bytes(),
      .arena_bytes = list.arena_bytes,
      .pinned = variant.pinned,
  };
}

std::string start_of(const GraphIndex& graph, const ResumePoint& resume) {
  if (resume.takes_model_inputs) return "the model's inputs";
  return resume.tasks.empty() ? "the graph's outputs" : "the " + graph.describe(resume.tasks.front().node);
}

}  // namespace

void KernelList::add(const runtime::Executable& executable) {
  const auto label = [&](int node) { return label_of(graph_, node); };
  for (const int chain : count_to(executable.chains.size())) {
    for (const runtime::Call& call : executable.chains[chain].calls) {
      if (numbers_.try_emplace(&call, kernels_.size()).second)
        kernels_.push_back({call.details->kind, chain, map_to_vector(call.details->origins, label)});
    }
  }
}

Explanation::Buffer KernelList::describe(const runtime::ArenaUse& use) const {
  return {use.offset, use.bytes, number_of(use.first), number_of(use.last), use.is_scratch};
}

Explanation explanation_of(const GraphIndex& graph, const VariantCache& variants,
                           const runtime::Machine& machine) {
  Explanation explanation;
  std::unordered_map<const ExecutionPoint*, std::int64_t> numbers;
  std::vector<std::shared_ptr<Variant>> in_order;
  variants.for_each_point([&](const ExecutionPoint& point) {
    numbers[&point] = std::ssize(explanation.slices);
    append(in_order, point.variants);
    explanation.slices.push_back({
        .start = start_of(graph, point.resume),
        .variants = map_to_vector(
            point.variants, [&](const auto& variant) { return explain_variant(graph, *variant, machine); }),
        .misses = {point.misses.begin(), point.misses.end()},
    });
  });

  // A variant may lead to a slice with a higher number, so the links are made last.
  auto source = in_order.begin();
  for (Explanation::Slice& slice : explanation.slices) {
    for (Explanation::Variant& explained : slice.variants) {
      const Variant& variant = **source++;
      if (numbers.contains(variant.next)) explained.next = numbers[variant.next];
      for (const ExecutionPoint* body : variant.bodies) {
        if (numbers.contains(body)) explained.bodies.push_back(numbers[body]);
      }
    }
  }
  return explanation;
}

}  // namespace rabbet::jit
