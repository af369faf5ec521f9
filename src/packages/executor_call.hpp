#pragma once

#include "packages/executors.hpp"
#include "packages/launchable.hpp"
#include "packages/views.hpp"

namespace rabbet::packages {

/// A node that an executor has prepared for some sizes. As one block, it runs on the caller's thread.
class ExecutorCall final : public Launchable {
 public:
  /// An operator that the executor declares. `counts` is as for TiledCall.
  ExecutorCall(const Executor& executor, const char* type, tiling::Context context, bool counts);
  /// A collective, with the arguments of its call.
  ExecutorCall(const Executor& executor, std::span<const Argument> inputs, std::span<const Argument> outputs);
  ~ExecutorCall() override { executor_.table.release(executor_.table.state, prepared_); }

  std::int64_t block_count() const override { return 1; }
  std::int64_t workspace_bytes() const override { return workspace_bytes_; }
  void launch(std::int64_t first_block, std::int64_t end_block, void* const* tensors, void* workspace,
              StringStore* strings) const override;

 private:
  void prepare(RabbetPrepareContext context);

  const Executor& executor_;
  tiling::Context context_;
  std::optional<CallView> call_;
  std::vector<Argument> parameters_;
  RabbetCollective collective_{};

  std::size_t input_count_ = 0;
  std::optional<std::size_t> counts_position_;  ///< Among the outputs.
  void* prepared_ = nullptr;
  std::int64_t workspace_bytes_ = 0;
};

}  // namespace rabbet::packages
