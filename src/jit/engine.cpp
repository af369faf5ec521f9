#include "jit/engine.hpp"

#include <chrono>

#include "base/algorithm.hpp"
#include "base/interrupt.hpp"
#include "base/tensor.hpp"
#include "distributed/ordering.hpp"
#include "distributed/tensor_parallel.hpp"
#include "graph/rewrites.hpp"
#include "jit/background.hpp"
#include "jit/explain.hpp"
#include "jit/host_operators.hpp"
#include "jit/inputs.hpp"
#include "packages/assignments.hpp"

namespace rabbet::jit {
namespace {

constexpr std::int64_t hits_between_ageings = 64;

GraphIndex index_of(graph::Model model, const Settings& settings) {
  packages::Resolver packages(settings.options.executors);
  if (settings.options.tensor_parallel) {
    packages.assignments().load_for("rabbet.AllReduce");
    if (!distributed::split_weights(model, packages.place()))
      settings.log.warn(
          fmt::format("{} has no MatMul or Gemm with weights, so each rank computes all of it", model.label));
  }
  graph::share_length_ranges(model, [&](const graph::Node& node) { return packages.serves(node); });
  distributed::assign_and_order(model, packages);
  return GraphIndex(std::move(model), std::move(packages));
}

std::vector<TensorInfo> infos_of(const graph::Model& model, const std::vector<graph::ValueId>& ids) {
  return map_to_vector(ids, [&](graph::ValueId id) { return model.values[id].info; });
}

/// Copies those outputs that are an input, or another output, so that the caller owns each alone. Only a
/// caller who feeds an extended output back gets shared ones, and not one whose model does that in a loop.
void make_distinct(std::vector<Tensor>& outputs, std::span<const Tensor> inputs, bool may_share) {
  std::vector<const void*> owners =
      map_to_vector(inputs, [](const Tensor& input) { return input.owner.get(); });
  owners.push_back(nullptr);
  for (Tensor& output : outputs) {
    if (runtime::is_shared(output) ? !may_share || std::ranges::none_of(inputs, runtime::is_extended)
                                   : contains(owners, output.owner.get()) || !output.is_dense())
      output = dense_copy(output);
    owners.push_back(output.owner.get());
  }
}

}  // namespace

Engine::Engine(graph::Model model, const Options& options, std::shared_ptr<WeightStore> weights)
    : settings_(options),
      graph_(index_of(std::move(model), settings_)),
      inputs_(infos_of(graph_.model(), graph_.model().main.inputs)),
      outputs_(infos_of(graph_.model(), graph_.model().main.outputs)),
      executors_(graph_.packages().executors()),
      weights_(std::move(weights)),
      compiler_(graph_, settings_, *weights_),
      disk_(DiskCache::open(graph_, settings_)),
      variants_(options),
      start_(variants_.point_at(graph_.start_of(graph_.model().main))),
      contexts_(machine_for(graph_, settings_)) {
  if (!executors_.empty()) outputs_.pop_back();  // The last token.
}

Engine::~Engine() { background::withdraw(this); }

std::vector<Tensor> Engine::run(std::span<const Tensor> inputs, bool pins) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].dtype == DType::Sequence) require_items_as_declared(inputs[i], inputs_[i]);
  }
  const runtime::ContextPool::Lease context = contexts_.lease();
  Call call{.context = *context, .pins = pins};
  std::vector<Tensor> outputs = run_main(call, inputs);
  if (call.may_return_inputs) make_distinct(outputs, inputs, settings_.options.extend_in_place);
  for (Tensor& output : outputs) {
    // They point into the inputs, the model and the context.
    if (output.dtype == DType::String || output.dtype == DType::Sequence) output = dense_copy(output);
  }
  return outputs;
}

std::vector<Tensor> Engine::run_main(Call& call, std::span<const Tensor> inputs) {
  if (executors_.empty()) return run_graph(call, start_, {}, inputs);
  packages::ExecutorTurn turn(executors_);
  std::vector<Tensor> outputs = run_graph(call, start_, {}, inputs);
  turn.succeed();
  outputs.pop_back();
  return outputs;
}

std::vector<Tensor> Engine::run_graph(Call& call, ExecutionPoint& start, std::span<const Fixed> fixed,
                                      std::span<const Tensor> inputs) {
  std::vector<std::int64_t>& symbols = call.context.symbols;
  std::vector<Tensor> live;
  Match match;
  for (ExecutionPoint* point = &start; point != nullptr; point = match.variant->next) {
    Match found = look_up(*point, inputs, symbols);
    if (found.variant == nullptr)
      run_interruptibly([&] { found = handle_miss(*point, fixed, inputs, symbols); });
    match = std::move(found);
    Variant& variant = *match.variant;
    if (call.pins) variants_.pin(*point, variant);
    if (variant.hits.fetch_add(1, std::memory_order_relaxed) % hits_between_ageings ==
        hits_between_ageings - 1)
      variants_.age(*point);

    std::vector<Tensor> outputs;
    runtime::Timeline* timeline = call.timed == nullptr ? nullptr : &call.timed->timeline;
    if (timeline != nullptr) call.timed->code.push_back(match.keeper);
    auto fault = call.context.run(match.code->runnable(), symbols, inputs, outputs, timeline);
    if (fault && fault->redoes) {
      fault =
          call.context.run(without_shortcuts(*point, variant).runnable(), symbols, inputs, outputs, timeline);
    }
    if (fault) graph_.blame(fault->node, fault->error);
    live =
        variant.returns_its_outputs ? std::move(outputs) : leave(call, variant, std::move(outputs), inputs);
    inputs = live;
    fixed = variant.slice->image().exit.fixed;
  }
  return live;
}

bool Engine::accepts(const CompiledSlice& slice, std::span<const Tensor> inputs,
                     std::vector<std::int64_t>& symbols) const {
  if (!slice.accepts(inputs, symbols)) return false;
  if (const auto extensions = slice.runnable().extensions;
      !extensions.empty() && settings_.options.extend_in_place)
    symbols.back() = runtime::choose_row_step(extensions, inputs);
  return true;
}

Engine::Match Engine::look_up(ExecutionPoint& point, std::span<const Tensor> inputs,
                              std::vector<std::int64_t>& symbols) {
  auto candidates = point.candidates();
  for (const auto& [variant, specializations] : *candidates) {
    if (!accepts(*variant->slice, inputs, symbols)) continue;
    const auto special = std::ranges::find(specializations, symbols, &Variant::Specialization::symbols);
    if (special != specializations.end()) return {variant.get(), special->slice.get(), std::move(candidates)};
    if (settings_.options.specialize && variant->has_dynamic_sizes && variant->signatures.note(symbols))
      specialize_later(point, variant, symbols);
    return {variant.get(), variant->slice.get(), std::move(candidates)};
  }
  return {};
}

Engine::Match Engine::handle_miss(ExecutionPoint& point, std::span<const Fixed> fixed,
                                  std::span<const Tensor> inputs, std::vector<std::int64_t>& symbols) {
  const std::scoped_lock lock(miss_mutex_);
  if (Match match = look_up(point, inputs, symbols); match.variant != nullptr) return match;
  if (const auto tried = point.candidates(); !tried->empty()) {
    std::string why =
        tried->front().variant->slice->image().guard.failure(inputs).value_or("a size is out of range");
    settings_.log.info("guard miss: " + why);
    variants_.note_miss(point, std::move(why));
  }

  const auto started = std::chrono::steady_clock::now();
  weights_->sweep();
  std::shared_ptr<const CompiledSlice> slice =
      disk_ && settings_.platform.runs_here() ? disk_->load(point.key, inputs, *weights_) : nullptr;
  const bool is_cached = slice && accepts(*slice, inputs, symbols);
  if (!is_cached) {
    slice = compiler_.compile(point.resume, fixed, inputs);
    ensure(accepts(*slice, inputs, symbols), "a new guard refuses the call that it was traced on");
    if (disk_) disk_->store(point.key, slice);
  }
  ++(is_cached ? disk_hits_ : compiles_);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - started;
  settings_.log.info(fmt::format("{} {} kernels in {:.1f} ms", is_cached ? "loaded" : "compiled",
                                 slice->image().executable.kernels.size(), taken.count()));
  const std::shared_ptr<Variant> variant = variants_.add(point, slice);
  return {variant.get(), slice.get(), variant};
}

const CompiledSlice& Engine::without_shortcuts(const ExecutionPoint& point, Variant& variant) {
  if (variant.has_code_without_shortcuts) return *variant.without_shortcuts;
  run_interruptibly([&] {
    const std::scoped_lock lock(miss_mutex_);
    if (!variant.without_shortcuts)
      variant.without_shortcuts = compiler_.without_shortcuts(point.resume, variant.slice->image());
    variant.has_code_without_shortcuts = true;
  });
  return *variant.without_shortcuts;
}

void Engine::specialize_later(ExecutionPoint& point, const std::shared_ptr<Variant>& variant,
                              const std::vector<std::int64_t>& symbols) {
  background::offer(this, [this, &point, weak = std::weak_ptr(variant), symbols] {
    const std::shared_ptr<Variant> generic = weak.lock();
    if (!generic || variants_.is_specialized(*generic, symbols)) return;
    try {
      auto slice = compiler_.specialize(point.resume, generic->slice->image(), symbols);
      variants_.add_specialization(point, *generic, {symbols, std::move(slice)});
      ++specializations_;
    } catch (const std::exception& error) {
      settings_.log.warn(
          fmt::format("cannot specialise, so the generic code stays in use: {}", error.what()));
    }
  });
}

std::vector<Tensor> Engine::leave(Call& call, const Variant& variant, std::vector<Tensor> tensors,
                                  std::span<const Tensor> inputs) {
  const Exit& exit = variant.slice->image().exit;
  const auto tensor_at = [&](int position) { return tensors[position]; };
  call.may_return_inputs = true;
  append(tensors, inputs);
  for (const int i : count_to(exit.host_nodes.size())) {
    const Exit::HostNode& host = exit.host_nodes[i];
    const auto arguments = map_to_vector(host.inputs, [&](int position) -> const Tensor* {
      return position < 0 ? nullptr : &tensors[position];
    });
    const auto body = [&](std::span<const Tensor> step_inputs) {
      InterruptWatch::poll();
      return run_graph(call, *variant.bodies[i], host.fixed, step_inputs);
    };
    try {
      append(tensors, run_on_host({graph_.model(), graph_.node(host.node), arguments,
                                   map_to_vector(host.captures, tensor_at), body}));
    } catch (const Error& error) {
      graph_.blame(host.node, error);
    }
  }
  return map_to_vector(exit.results, tensor_at);
}

void Engine::flush_cache() const {
  if (settings_.cache_dir.empty()) invalid_input("the disk cache is turned off");
  if (!disk_) invalid_input("other users can write to the cache in '{}'", settings_.cache_dir.string());
  disk_->flush();
}

Stats Engine::stats() const {
  Stats stats{.compiles = compiles_, .specializations = specializations_, .disk_hits = disk_hits_};
  variants_.count(stats);
  return stats;
}

Profile Engine::profile(std::span<const Tensor> inputs) {
  const runtime::ContextPool::Lease context = contexts_.lease();
  return profile_of(graph_, settings_, [&](TimedCall& timed) {
    Call call{.context = *context, .timed = &timed};
    run_main(call, inputs);
  });
}

Explanation Engine::explain() const { return explanation_of(graph_, variants_, contexts_.machine()); }

}  // namespace rabbet::jit
