#include "packages/tiled_call.hpp"

#include "base/checked.hpp"
#include "base/memory.hpp"
#include "packages/host.hpp"
#include "packages/phases.hpp"

namespace rabbet::packages {
namespace {

struct KernelHost : Host {
  KernelHost(const std::string& package, StringStore* strings) : Host(package), strings(strings) {}

  StringStore* strings;
};

const char* keep_string(RabbetKernelContext* context, const char* text, std::size_t size) {
  auto& host = host_of<KernelHost>(context);
  const char* kept = nullptr;
  host.serve([&] {
    if (host.strings == nullptr) unsupported("making strings outside a model");
    kept = host.strings->keep({text, size});
  });
  return kept;
}

}  // namespace

TiledCall::TiledCall(const Served& served, tiling::Context context, const tiling::Bytes& compile_info,
                     bool counts)
    : implementation_(served.main),
      context_(std::move(context)),
      call_(served.main.table.name, context_),
      tiling_(run_tiling(served.tiler, context_, call_, compile_info)),
      counts_(counts) {
  const std::span<const RabbetKernel> kernels = implementation_.kernels();
  const auto chosen = std::ranges::find(kernels, tiling_.key, &RabbetKernel::key);
  if (chosen == kernels.end())
    fail(ErrorKind::Internal, "package '{}': no kernel has the tiling's key {}", served.tiler.package,
         tiling_.key);
  if (counts && tiling_.block_count == 0)
    fail(ErrorKind::Internal, "package '{}': the tiling has no block to write the counts",
         served.tiler.package);
  kernel_ = chosen->run;
  for (const std::int64_t bytes : tiling_.workspaces) {
    workspace_offsets_.push_back(workspace_bytes_);
    workspace_bytes_ = round_up(checked_add(workspace_bytes_, bytes), cache_line);
  }
}

void TiledCall::launch(std::int64_t first_block, std::int64_t end_block, void* const* tensors,
                       void* workspace, StringStore* strings) const {
  const RabbetCall& call = *call_.get();
  void* const* outputs = tensors + call.input_count;
  KernelHost host(implementation_.package, strings);
  RabbetKernelContext context{
      .struct_size = sizeof context,
      .host = &host,
      .call = &call,
      .inputs = tensors,
      .outputs = outputs,
      .counts = counts_ ? static_cast<std::int64_t*>(outputs[call.output_count]) : nullptr,
      .block_count = tiling_.block_count,
      .data = tiling_.data.data(),
      .data_size = tiling_.data.size(),
      .workspace = static_cast<char*>(workspace),
      .workspace_count = workspace_offsets_.size(),
      .workspace_offsets = workspace_offsets_.data(),
      .keep_string = keep_string};
  for (context.block = first_block; context.block < end_block; ++context.block) host.call(kernel_, context);
}

}  // namespace rabbet::packages
