#pragma once

#include "packages/implementation.hpp"
#include "packages/launchable.hpp"
#include "packages/views.hpp"

namespace rabbet::packages {

/// A package operator with all that its kernel is told, but for the addresses.
class TiledCall final : public Launchable {
 public:
  /// With `counts`, one more output follows the context's: the counters of sizes that depend on data.
  TiledCall(const Served& served, tiling::Context context, const tiling::Bytes& compile_info, bool counts);

  std::int64_t block_count() const override { return tiling_.block_count; }
  std::int64_t workspace_bytes() const override { return workspace_bytes_; }
  void launch(std::int64_t first_block, std::int64_t end_block, void* const* tensors, void* workspace,
              StringStore* strings) const override;

 private:
  Implementation implementation_;
  tiling::Context context_;
  CallView call_;
  tiling::Result tiling_;
  bool counts_;
  RabbetStatus (*kernel_)(RabbetKernelContext*) = nullptr;
  std::vector<std::int64_t> workspace_offsets_;
  std::int64_t workspace_bytes_ = 0;
};

}  // namespace rabbet::packages
