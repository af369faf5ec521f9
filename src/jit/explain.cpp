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
  Explanation::Variant result{
      .guard = image.guard.lines(),
      .ends = image.exit.reasons,
      .specializations =
          map_to_vector(variant.specializations,
                        [&](const auto& special) { return sizes_of(image.guard, special.symbols); }),
      .hits = variant.hits,
      .code_bytes = variant.slice->code_bytes(),
      .arena_bytes = list.arena_bytes,
      .pinned = variant.pinned,
  };
  for (const int chain : count_to(image.executable.chains.size())) {
    for (const runtime::Call& call : image.executable.chains[chain].calls)
      result.kernels.push_back(explain_kernel(graph, call, chain));
  }
  return result;
}

std::string start_of(const GraphIndex& graph, const ResumePoint& resume) {
  if (resume.takes_model_inputs) return "the model's inputs";
  return resume.tasks.empty() ? "the graph's outputs" : "the " + graph.describe(resume.tasks.front().node);
}

}  // namespace

Explanation::Kernel explain_kernel(const GraphIndex& graph, const runtime::Call& call, int chain) {
  return {call.kind, chain, map_to_vector(call.origins, [&](int id) { return label_of(graph, id); })};
}

Explanation::Slice explain_point(const GraphIndex& graph, const ExecutionPoint& point,
                                 const runtime::Machine& machine) {
  return {
      .start = start_of(graph, point.resume),
      .variants = map_to_vector(
          point.variants, [&](const auto& variant) { return explain_variant(graph, *variant, machine); }),
      .misses = {point.misses.begin(), point.misses.end()},
  };
}

}  // namespace rabbet::jit
