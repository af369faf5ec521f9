#include "jit/pipeline.hpp"

#include <malloc.h>

#include "base/algorithm.hpp"
#include "jit/packing.hpp"
#include "jit/tracer.hpp"
#include "passes/fast_convolution.hpp"
#include "passes/integer_products.hpp"
#include "passes/leave_caches_unscaled.hpp"
#include "passes/look_up_one_hots.hpp"
#include "passes/narrow_weights.hpp"
#include "passes/nest_concats.hpp"
#include "passes/normalize_late.hpp"
#include "passes/pair_products.hpp"
#include "passes/rewrite.hpp"
#include "passes/round_factors.hpp"
#include "passes/scale_by_reciprocals.hpp"
#include "passes/shorten_gelu.hpp"
#include "passes/skip_zeros.hpp"
#include "passes/sum_early.hpp"
#include "passes/trim_to_demand.hpp"
#include "passes/weights_on_the_right.hpp"
#include "schedule/fusion.hpp"
#include "schedule/loop/emit.hpp"
#include "schedule/lower.hpp"
#include "schedule/strategy.hpp"
#include "schedule/sweeps.hpp"
#include "schedule/weights.hpp"

namespace rabbet::jit {
namespace {

/// A shortcut may have the slice run again, and an executor's nodes must run once.
bool may_run_twice(const ir::Program& program, const GraphIndex& graph) {
  return std::ranges::none_of(program.nodes, [&](const ir::Node& node) {
    const auto* call = node.as<ir::Call>();
    return call != nullptr && graph.packages().executor_of(graph.node(call->node)) != nullptr;
  });
}

/// A compile leaves tens of megabytes free in the heap, which weights and arenas do not come from.
void give_back_heap(const Image& image) {
  constexpr std::size_t many_kernels = 16;  // With fewer, looking would take longer than the compile.
  if (image.executable.kernels.size() >= many_kernels) malloc_trim(0);
}

void make_constant(schedule::Plan& plan, std::vector<Shape>& output_shapes, schedule::Chains& chains,
                   const std::vector<std::int64_t>& symbols) {
  Substitution constants = Substitution::of_symbols(symbols);
  const auto replace = [&](Expr& expr) { expr = constants(expr); };
  for (schedule::Stage& stage : plan.stages) stage.for_each_expr(replace);
  for (Shape& shape : output_shapes) std::ranges::for_each(shape, replace);
  for (schedule::Chain& chain : chains.list) replace(chain.rows);
}

}  // namespace

std::unique_ptr<CompiledSlice> Compiler::run(const ResumePoint& point, std::span<const Fixed> fixed,
                                             Assumptions& assumptions, const Request& request) const {
  const int threads = request.threads;
  const auto dump = [&](std::string_view title, const auto& what) {
    if (settings_.dumps) fmt::print(stderr, "==== {}\n{}\n", title, to_string(what));
  };
  const Platform& target = settings_.platform;
  const Platform host = target.runs_here() ? target : Platform::named("");

  require_unchanged(graph_.model());
  auto [program, exit, input_names] = trace(graph_, point, fixed, assumptions);
  dump("traced", program);

  program = passes::rewrite(program, assumptions);
  if (settings_.options.tensor_parallel) program = passes::trim_to_demand(program, assumptions);
  program = passes::leave_caches_unscaled(program, assumptions);
  program = passes::put_weights_on_the_right(program, assumptions);
  program = passes::use_integer_products(program, assumptions, target);
  program = passes::look_up_one_hots(program, assumptions);
  program = passes::normalize_late(program, assumptions);
  program = passes::sum_early(program, assumptions);
  program = passes::scale_by_reciprocals(program, assumptions);
  program = passes::shorten_gelu(program, assumptions);
  if (request.takes_shortcuts && may_run_twice(program, graph_))
    program = passes::use_fast_convolutions(program, assumptions);
  if (settings_.rounds_to_bf16) program = passes::round_factors(program, assumptions, target);
  program = passes::nest_concats(program, assumptions);
  program = passes::narrow_weights(program, assumptions);
  program = passes::skip_zeros(program, assumptions);
  if (target.has_spare_adders) program = passes::pair_products(program, assumptions);
  dump("rewritten", program);
  ir::verify(program);

  schedule::Plan plan = schedule::lower_to_stages(program, schedule::choose_stored_nodes(program),
                                                  schedule::choose_layouts(program));
  schedule::mark_weights(plan);
  schedule::choose_strategies(plan, target);
  schedule::separate_setup(plan);
  dump("scheduled", plan);
  schedule::Chains chains = schedule::form_chains(plan);
  schedule::mark_streams(plan, chains);
  schedule::form_sweeps(plan, chains);
  const schedule::MemoryPlan memory = schedule::plan_memory(plan, chains);

  auto output_shapes = map_to_vector(program.outputs, [&](ir::NodeId id) { return program[id].shape; });
  if (request.constants != nullptr) make_constant(plan, output_shapes, chains, *request.constants);
  runtime::Functions functions{{Image::guard_name, loop::emit_guard(assumptions.guard(), Image::guard_name)}};
  Image image{
      .guard = GuardRecord::of(assumptions.guard(), std::move(input_names)),
      .executable = runtime::assemble(plan, chains, memory, output_shapes, functions),
      .exit = std::move(exit),
      .fixed = {fixed.begin(), fixed.end()},
      .hints = assumptions.hints(),
  };
  for (const auto& [name, function] : functions) dump("emitted", function);
  image.objects = objects_.compile(functions, target, threads);

  // The kernels that pack weights run once, and here, so they are not part of the image.
  runtime::Functions packers;
  Packing packing(plan, image.executable.weights, weights_, packers);
  const codegen::LinkedCode packing_code(objects_.compile(packers, host, threads), packing.kernels());
  give_back_heap(image);
  std::vector<Weight> weights = packing.run(graph_, packing_code.functions(), threads);
  require_unchanged(graph_.model());
  for (const auto& file : graph_.model().files) file->release(file->bytes());

  const Objects objects = target.runs_here() ? image.objects : objects_.compile(functions, host, threads);
  return std::make_unique<CompiledSlice>(std::move(image), objects, std::move(weights));
}

std::unique_ptr<CompiledSlice> Compiler::compile(const ResumePoint& point, std::span<const Fixed> fixed,
                                                 std::span<const Tensor> inputs) const {
  Assumptions assumptions(inputs);
  auto slice = run(point, fixed, assumptions, {.threads = settings_.threads});
  give_back_heap(slice->image());
  return slice;
}

std::unique_ptr<CompiledSlice> Compiler::specialize(const ResumePoint& point, const Image& generic,
                                                    const std::vector<std::int64_t>& symbols) const {
  return replay(point, generic, {.constants = &symbols});
}

std::unique_ptr<CompiledSlice> Compiler::without_shortcuts(const ResumePoint& point,
                                                           const Image& generic) const {
  return replay(point, generic, {.threads = settings_.threads, .takes_shortcuts = false});
}

std::unique_ptr<CompiledSlice> Compiler::replay(const ResumePoint& point, const Image& generic,
                                                const Request& request) const {
  Assumptions assumptions(generic.guard.inputs,
                          [hint = generic.hints.begin()](const SymbolSource&) mutable { return *hint++; });
  auto slice = run(point, generic.fixed, assumptions, request);
  give_back_heap(slice->image());
  return slice;
}

runtime::Machine machine_for(const GraphIndex& graph, const Settings& settings) {
  return {settings.threads, [&](std::int32_t node, auto inputs, auto outputs) {
            try {
              return graph.packages().tile(graph.node(node), inputs, outputs, settings.platform,
                                           settings.threads);
            } catch (const Error& error) {
              graph.blame(node, error);
            }
          }};
}

}  // namespace rabbet::jit
