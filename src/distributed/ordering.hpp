#pragma once

// An executor's nodes have effects: all ranks must run their collectives, each once, in the same order. The
// compiler knows only of data, so the order is made data. Each such node takes a token from the one before
// and gives one to the next, through branches and loops, and the last token is an output of the graph.
// Whatever then defers, shares, folds or drops nodes leaves these alone, without knowing of them.

#include "packages/resolver.hpp"

namespace rabbet::distributed {

/// Offers each node to the executors, and threads the token through those that they take. If they take any,
/// the main graph gains a last output. Fails with an executor's reason if it declines what nothing else
/// serves.
void assign_and_order(graph::Model& model, packages::Resolver& packages);

}  // namespace rabbet::distributed
