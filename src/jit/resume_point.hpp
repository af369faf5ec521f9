#pragma once

// Where a slice starts and how it ends. All of it is plain data, which the disk cache stores.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "graph/graph.hpp"
#include "runtime/extension.hpp"

namespace rabbet::jit {

/// A node still to run. Once an If has chosen its branch, what is left of it is to take that branch's
/// outputs. The Rest is the node and all that follow it on its Agenda.
struct Task {
  enum class Part : std::uint8_t { Whole, TakeThen, TakeElse, Rest };

  std::int32_t node = 0;
  Part part = Part::Whole;
};

/// What an operator had computed when its slice ended. See ops::Carried.
struct CarriedInputs {
  std::int32_t node = 0;
  int read = 0;
  std::vector<int> inputs;
};

/// The identity of an execution point. It says nothing of sizes, nor of the way there, so branches rejoin.
struct ResumePoint {
  std::vector<Task> tasks;
  std::map<graph::ValueId, int> live;  ///< The input of the slice that holds each value.
  std::vector<CarriedInputs> carried;
  std::vector<graph::ValueId> outputs;  ///< Of the graph that the tasks belong to.
  bool takes_model_inputs = false;
};

Digest key_of(const ResumePoint& point);

/// Which sizes and elements of a tensor were constants in the slice that made it. The next slice guards on
/// them again, so a layer's width stays a constant across the cut.
struct Fixed {
  std::vector<std::optional<std::int64_t>> sizes;
  std::vector<std::optional<std::int64_t>> elements;
};

/// Tensors are named by their position in one list: the slice's outputs, its inputs, then the outputs
/// of each host node.
struct Exit {
  /// A node that the host runs after the slice's kernels. See host_operators.hpp.
  struct HostNode {
    std::int32_t node = 0;
    std::vector<int> inputs;  ///< -1 for one that is left out.
    std::vector<int> captures;
    std::optional<ResumePoint> body;
    std::vector<Fixed> fixed;  ///< For the body's inputs.
  };

  std::vector<HostNode> host_nodes;
  /// The inputs of the next slice, or without one, the graph's outputs.
  std::vector<int> results;
  std::optional<ResumePoint> next;
  std::vector<Fixed> fixed;
  std::vector<std::string> reasons;
  std::vector<runtime::Extension> extensions;
};

}  // namespace rabbet::jit
