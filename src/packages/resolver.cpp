#include "packages/resolver.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/algorithm.hpp"
#include "packages/assignments.hpp"
#include "packages/collective.hpp"
#include "packages/executor_call.hpp"
#include "packages/phases.hpp"
#include "packages/platforms.hpp"
#include "packages/registry.hpp"
#include "packages/signature.hpp"
#include "packages/tiled_call.hpp"

namespace rabbet::packages {
namespace {

tiling::Bytes elements_of(const Argument& argument) {
  tiling::Bytes bytes;
  for (std::int64_t bits : argument.values) {
    if (argument.dtype == DType::F32)
      bits = std::bit_cast<std::int32_t>(static_cast<float>(std::bit_cast<double>(bits)));
    static_assert(std::endian::native == std::endian::little);
    append(bytes, std::as_bytes(std::span(&bits, 1)).first(size_of(*argument.dtype)));
  }
  return bytes;
}

void add(tiling::Arguments& arguments, std::span<const RabbetPort> ports, std::size_t position,
         const Argument& given) {
  if (!given.dtype) return;
  arguments.resize(ports.size());
  tiling::Argument& added =
      arguments[place_of(ports, position).index].emplace_back(*given.dtype, given.shape);
  if (!given.values.empty()) added.values = elements_of(given);
}

/// A node with its sizes, but for the platform. `counts` says whether counters follow the outputs.
struct SizedNode {
  SizedNode(const Implementation& declared, const graph::Node& node, std::span<const Argument> inputs,
            std::span<const Argument> outputs)
      : context{.node_name = node.name, .opset = node.opset, .attributes = attributes_of(node)} {
    const std::vector<std::size_t> written = written_outputs(declared, node);
    for (const int i : count_to(inputs.size())) add(context.inputs, declared.inputs(), i, inputs[i]);
    for (const int i : count_to(written.size()))
      add(context.outputs, declared.outputs(), written[i], outputs[i]);
    counts = outputs.size() > written.size();
  }

  tiling::Context context;
  bool counts;
};

std::unique_ptr<Launchable> prepare(const Executor& executor, const graph::Node& node,
                                    std::span<const Argument> inputs, std::span<const Argument> outputs) {
  const std::string name = operator_name(node);
  if (is_collective(name)) return std::make_unique<ExecutorCall>(executor, inputs, outputs);
  const Implementation& declared = executor.declaration_of(name);
  SizedNode sized(declared, without_token(node), inputs.first(inputs.size() - 1), outputs.subspan(1));
  return std::make_unique<ExecutorCall>(executor, declared.table.name, std::move(sized.context),
                                        sized.counts);
}

}  // namespace

struct Resolver::State {
  explicit State(const ExecutorOptions& options) : assignments(registry.loader(), options) {}

  Registry registry;
  Assignments assignments;
  Memo<tiling::Bytes> compile_infos;
};

Resolver::Resolver() : Resolver(ExecutorOptions()) {}
Resolver::Resolver(const ExecutorOptions& options) : state_(std::make_unique<State>(options)) {}
Resolver::Resolver(Resolver&&) noexcept = default;
Resolver::~Resolver() = default;

const Served* Resolver::find(const graph::Node& node) const {
  if (const Served* served = state_->registry.find(operator_name(node))) return served;
  const auto overload = string_overload_of(node);
  return overload ? state_->registry.find(*overload) : nullptr;
}

bool Resolver::serves(const graph::Node& node) const {
  return executor_of(node) != nullptr || state_->registry.find(operator_name(node)) != nullptr;
}

const Executor* Resolver::executor_of(const graph::Node& node) const {
  return state_->assignments.executor_of(node);
}
Assignments& Resolver::assignments() { return state_->assignments; }
std::span<const Executor* const> Resolver::executors() const { return state_->assignments.employed(); }

PlaceInJob Resolver::place() const {
  for (const Executor* executor : state_->assignments.loaded()) {
    const RabbetExecutor& table = executor->table;
    if (table.rank_count > 0) return {static_cast<int>(table.rank), static_cast<int>(table.rank_count)};
  }
  return {};
}

Digest Resolver::key_for(std::span<const graph::Node* const> nodes) const {
  Hasher hash;
  for (const graph::Node* node : nodes) {
    if (const Executor* executor = executor_of(*node)) {
      hash(node->id, executor->build, executor->table.rank, executor->table.rank_count);
    } else if (const Served* served = find(*node)) {
      hash(node->id, served->main.build);
    }
  }
  return hash.digest();
}

std::unique_ptr<Launchable> Resolver::tile(const graph::Node& node, std::span<const Argument> inputs,
                                           std::span<const Argument> outputs, const Platform& platform,
                                           int threads) const {
  if (const Executor* executor = executor_of(node)) return prepare(*executor, node, inputs, outputs);
  const Served& served = *find(node);
  SizedNode sized(served.main, node, inputs, outputs);
  sized.context.platform = describe_cpu(platform, threads);
  const tiling::Bytes& compile_info = state_->compile_infos.get(
      fmt::format("{} {} {}", served.main.table.name, platform.name, threads),
      [&] { return run_parse(served.tiler, {.platform = sized.context.platform}); });
  return std::make_unique<TiledCall>(served, std::move(sized.context), compile_info, sized.counts);
}

}  // namespace rabbet::packages
