#pragma once

// The operators that the host runs itself, after a slice's kernels: loops, and those on sequences.

#include "jit/host_call.hpp"

namespace rabbet::jit {

bool runs_on_host(const graph::Node& node);

/// Fails unless the node's inputs, outputs, attributes and body fit together.
void check_host_node(const graph::Node& node);

/// The outputs of a node that has been checked.
std::vector<Tensor> run_on_host(const HostCall& call);

}  // namespace rabbet::jit
