#pragma once

// Loop and Scan. The host counts the steps; the body is a graph with execution points of its own.

#include "jit/host_call.hpp"

namespace rabbet::jit {

void check_loop(const graph::Node& node);
std::vector<Tensor> run_loop(const HostCall& call);

void check_scan(const graph::Node& node);
std::vector<Tensor> run_scan(const HostCall& call);

/// Scan as it was in opset 8: each tensor has a batch axis, and the first input may give each row's length.
void check_batched_scan(const graph::Node& node);
std::vector<Tensor> run_batched_scan(const HostCall& call);

}  // namespace rabbet::jit
