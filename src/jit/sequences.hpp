#pragma once

// The operators that make sequences and take them apart. Items are shared, not copied, and no length is
// guarded.

#include "jit/host_call.hpp"

namespace rabbet::jit {

Tensor sequence_construct(const HostCall& call);
Tensor sequence_insert(const HostCall& call);
Tensor sequence_erase(const HostCall& call);
Tensor sequence_at(const HostCall& call);
Tensor split_to_sequence(const HostCall& call);
Tensor concat_from_sequence(const HostCall& call);

void check_sequence_map(const graph::Node& node);
std::vector<Tensor> sequence_map(const HostCall& call);

}  // namespace rabbet::jit
