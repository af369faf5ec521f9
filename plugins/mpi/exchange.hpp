#pragma once

#include "job.hpp"

namespace rabbet::mpi {

/// A collective of some sizes, with all that MPI is told but the addresses.
class Exchange {
 public:
  Exchange(Job& job, const RabbetCollective& collective);

  void run(const RabbetLaunchContext& context);

 private:
  int run_in_group(const void* input, void* output) const;
  void run_with_peer(const RabbetLaunchContext& context) const;

  Job& job_;
  const RabbetCollective& collective_;
  std::uint64_t signature_;
  MPI_Datatype type_;
  MPI_Op operation_ = MPI_OP_NULL;
  std::vector<int> counts_;
  std::vector<int> offsets_;
  int total_ = 0;
  bool is_even_;
  int position_;  ///< Of this rank in the group.
  Group* group_ = nullptr;
};

}  // namespace rabbet::mpi
