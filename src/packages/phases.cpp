#include "packages/phases.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "packages/host.hpp"

namespace rabbet::packages {
namespace {

std::span<const std::byte> bytes_at(const void* bytes, std::size_t size) {
  return {static_cast<const std::byte*>(bytes), size};
}

struct ParseHost : Host {
  static RabbetStatus set_compile_info(RabbetParseContext* context, const void* bytes, std::size_t size) {
    auto& host = host_of<ParseHost>(context);
    host.compile_info.clear();
    return host.serve([&] { append(host.compile_info, bytes_at(bytes, size)); });
  }

  using Host::Host;

  tiling::Bytes compile_info;
};

struct TilingHost : Host {
  static RabbetStatus append_data(RabbetTilingContext* context, const void* bytes, std::size_t size) {
    auto& host = host_of<TilingHost>(context);
    return host.serve([&] {
      tiling::Bytes& data = host.result.data;
      if (size > host.limits.data_capacity - data.size())
        invalid_input("{} bytes of tiling data exceed the capacity of {}", data.size() + size,
                      host.limits.data_capacity);
      append(data, bytes_at(bytes, size));
    });
  }

  static RabbetStatus add_workspace(RabbetTilingContext* context, std::int64_t size) {
    auto& host = host_of<TilingHost>(context);
    return host.serve([&] {
      if (size < 0) invalid_input("the tiling asks for a workspace of {} bytes", size);
      if (host.result.workspaces.size() == host.limits.workspace_capacity)
        invalid_input("the tiling's workspaces exceed the capacity of {}", host.limits.workspace_capacity);
      host.result.workspaces.push_back(size);
    });
  }

  TilingHost(const std::string& package, const tiling::Context& limits) : Host(package), limits(limits) {}

  const tiling::Context& limits;
  tiling::Result result;
};

}  // namespace

tiling::Bytes run_parse(const Implementation& tiler, const tiling::ParseContext& context) {
  const RabbetOperator& table = tiler.table;
  if (table.parse == nullptr) return {};
  ParseHost host(tiler.package);
  const RabbetPlatform platform = view_of(context.platform);
  const std::string text = context.text.value_or(table.compile_text != nullptr ? table.compile_text : "");
  RabbetParseContext raw{sizeof raw, &host, table.name, text.c_str(), &platform, ParseHost::set_compile_info};
  host.call(table.parse, raw);
  return std::move(host.compile_info);
}

tiling::Result run_tiling(const Implementation& tiler, const tiling::Context& context, const CallView& call,
                          const tiling::Bytes& compile_info) {
  TilingHost host(tiler.package, context);
  const RabbetPlatform platform = view_of(context.platform);
  RabbetTilingContext raw{.struct_size = sizeof raw,
                          .host = &host,
                          .call = call.get(),
                          .platform = &platform,
                          .compile_info = compile_info.data(),
                          .compile_info_size = compile_info.size(),
                          .data_capacity = context.data_capacity,
                          .key = 0,
                          .block_count = 1,
                          .append_data = TilingHost::append_data,
                          .add_workspace = TilingHost::add_workspace};
  host.call(tiler.table.tile, raw);
  if (raw.block_count < 0)
    fail(ErrorKind::Internal, "package '{}': the tiling asks for {} blocks", tiler.package, raw.block_count);
  host.result.key = raw.key;
  host.result.block_count = raw.block_count;
  return std::move(host.result);
}

}  // namespace rabbet::packages
