#pragma once

// What the graph, the tracer and the launch share of a call into an executor.

#include <array>
#include <string_view>

#include "base/algorithm.hpp"
#include "graph/graph.hpp"

namespace rabbet::packages {

inline constexpr std::string_view collective_domain = "rabbet";

/// The operators whose shapes Rabbet knows, and which need an executor that has ranks.
inline bool is_collective(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"rabbet.AllGather", "rabbet.AllReduce", "rabbet.AllToAll", "rabbet.Broadcast", "rabbet.Rank",
       "rabbet.Receive", "rabbet.Reduce", "rabbet.ReduceScatter", "rabbet.Send", "com.microsoft.AllGather",
       "com.microsoft.AllReduce", "com.microsoft.AllToAll"});
  return contains(names, name);
}

/// An executor's node takes a token as its last input and gives the next as its last output, which is how it
/// keeps its place: see distributed/ordering.hpp. In its call, the token follows the inputs and precedes the
/// outputs.
inline constexpr DType token_dtype = DType::F32;

inline graph::Node without_token(graph::Node node) {
  node.inputs.pop_back();
  node.outputs.pop_back();
  return node;
}

/// The inputs of a collective's call. Those before the data have only values, which become a
/// RabbetCollective.
struct CollectiveInput {
  enum : std::uint8_t { Kind, Reduction, Group, Peer, Counts, Shape, Axes, Data, Token, Count };
};

}  // namespace rabbet::packages
