#include "packages/resolver.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/algorithm.hpp"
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

}  // namespace

struct Resolver::State {
  Registry registry;
  Memo<tiling::Bytes> compile_infos;
};

Resolver::Resolver() : state_(std::make_unique<State>()) {}
Resolver::~Resolver() = default;

const Served* Resolver::find(const graph::Node& node) const {
  return state_->registry.find(operator_name(node));
}

Digest Resolver::key_for(std::span<const graph::Node* const> nodes) const {
  Hasher hash;
  for (const graph::Node* node : nodes) {
    if (const Served* served = find(*node)) hash(node->id, served->main.build);
  }
  return hash.digest();
}

std::unique_ptr<Launchable> Resolver::tile(const graph::Node& node, std::span<const Argument> inputs,
                                           std::span<const Argument> outputs, const Platform& platform,
                                           int threads) const {
  const Served& served = *find(node);
  const std::vector<std::size_t> written = written_outputs(served.main, node);
  tiling::Context context{.node_name = node.name,
                          .opset = node.opset,
                          .attributes = attributes_of(node),
                          .platform = describe_cpu(platform, threads)};
  for (const int i : count_to(inputs.size())) add(context.inputs, served.main.inputs(), i, inputs[i]);
  for (const int i : count_to(written.size()))
    add(context.outputs, served.main.outputs(), written[i], outputs[i]);
  const tiling::Bytes& compile_info =
      state_->compile_infos.get(fmt::format("{} {} {}", served.main.table.name, platform.name, threads),
                                [&] { return run_parse(served.tiler, {.platform = context.platform}); });
  return std::make_unique<TiledCall>(served, std::move(context), compile_info,
                                     outputs.size() > written.size());
}

}  // namespace rabbet::packages
