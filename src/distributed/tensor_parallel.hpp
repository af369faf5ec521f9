#pragma once

// Tensor parallelism. Each rewrite here is an identity, whatever surrounds the product:
//
//   x W = AllReduce(x[..., share] W[share, :])        x W = AllGather((x W)[..., share])
//
// Nothing here knows of heads, reshapes or caches. A rank's savings before those slices come from
// passes/trim_to_demand.hpp, which changes no result and no collective.

#include "packages/resolver.hpp"

namespace rabbet::distributed {

/// Makes the model this rank's share of itself, with the same inputs and outputs. Returns whether it has any
/// product to split.
bool split_weights(graph::Model& model, const packages::PlaceInJob& place);

}  // namespace rabbet::distributed
