#include "exchange.hpp"

#include <climits>

#include "elements.hpp"
#include "rabbet/plugin.hpp"
#include "signature.hpp"

namespace rabbet::mpi {

Exchange::Exchange(Job& job, const RabbetCollective& collective)
    : job_(job),
      collective_(collective),
      signature_(signature_of(collective)),
      type_(element_of(collective.dtype).type),
      is_even_(std::ranges::min(values_of(collective.counts)) ==
               std::ranges::max(values_of(collective.counts))),
      position_(static_cast<int>(std::ranges::find(values_of(collective.group), job.rank()) -
                                 values_of(collective.group).begin())) {
  for (const std::int64_t count : values_of(collective.counts)) {
    if (count > INT_MAX - total_)
      plugin::fail(RABBET_UNSUPPORTED, "more than ", INT_MAX, " elements in a collective");
    offsets_.push_back(total_);
    total_ += counts_.emplace_back(static_cast<int>(count));
  }
}

void Exchange::run(const RabbetLaunchContext& context) {
  const Watchdog::Wait wait(job_.watchdog(), &collective_);
  if (is_point_to_point(collective_)) return run_with_peer(context);
  if (group_ == nullptr) {
    operation_ = operation_for(collective_.reduction, collective_.dtype);
    group_ = &job_.group(values_of(collective_.group));
  }
  group_->agree_on(collective_, signature_, job_.failures());
  if (total_ > 0) check(run_in_group(context.inputs[0], context.outputs[0]));
}

int Exchange::run_in_group(const void* input, void* output) const {
  MPI_Comm ranks = group_->communicator();
  const int count = counts_[counts_.size() == 1 ? 0 : position_];
  const int root = static_cast<int>(collective_.peer);
  switch (collective_.kind) {
    case RABBET_ALL_REDUCE: return MPI_Allreduce(input, output, count, type_, operation_, ranks);
    case RABBET_REDUCE: return MPI_Reduce(input, output, count, type_, operation_, root, ranks);
    case RABBET_BROADCAST:
      return MPI_Bcast(root == position_ ? const_cast<void*>(input) : output, count, type_, root, ranks);
    case RABBET_ALL_GATHER:
      return is_even_
                 ? MPI_Allgather(input, count, type_, output, count, type_, ranks)
                 : MPI_Allgatherv(input, count, type_, output, counts_.data(), offsets_.data(), type_, ranks);
    case RABBET_REDUCE_SCATTER:
      return MPI_Reduce_scatter(input, output, counts_.data(), type_, operation_, ranks);
    case RABBET_ALL_TO_ALL: return MPI_Alltoall(input, count, type_, output, count, type_, ranks);
    default: return MPI_ERR_OP;
  }
}

void Exchange::run_with_peer(const RabbetLaunchContext& context) const {
  const Mailbox::Envelope envelope{static_cast<int>(collective_.group.values[collective_.peer]),
                                   mix(signature_, job_.failures()), type_, total_};
  if (collective_.kind == RABBET_SEND) return job_.mailbox().send(envelope, context.inputs[0]);
  if (const auto bytes = job_.mailbox().receive(envelope, context.outputs[0])) {
    plugin::fail(RABBET_INVALID_INPUT, "the ranks disagree: rank ", job_.rank(), " is at ",
                 describe(collective_), ", which has sent ", *bytes,
                 " bytes of another shape or dtype, or has had other failed calls");
  }
}

}  // namespace rabbet::mpi
