#pragma once

#include <unordered_map>

#include "schedule/stage.hpp"

namespace rabbet::schedule {

using Position = std::vector<Expr>;

/// Where a tensor's elements lie in a buffer.
struct Placement {
  Expr offset(const Position& position) const;

  BufferId buffer = 0;
  std::vector<Expr> strides;
  Expr start;
};

/// Builds a stage's terms by asking for a node at a position, and for its operands in turn, down to those
/// that are stored. Views vanish on the way: they only change the position that is asked for.
class Inliner {
 public:
  /// The placement of a stored node, and nothing for one that is to be computed here.
  using Locator = std::function<std::optional<Placement>(ir::NodeId)>;

  Inliner(const ir::Program& program, const std::vector<int>& users, Locator locate)
      : program_(program), users_(users), locate_(std::move(locate)) {}

  /// Adds loops over a shape to `list`, nested in the given order, and returns the position that they run
  /// over.
  Position add_axes(std::vector<Axis>& list, const Shape& shape, std::span<const int> order);

  /// The node's element, where `valid` holds; elsewhere no memory is touched.
  TermId at(ir::NodeId id, const Position& position, const Expr& valid = 1);
  /// The same, but computed here even if the node is stored.
  TermId compute(ir::NodeId id, const Position& position, const Expr& valid = 1);
  /// The position in `data` that the int64 tensors give.
  Position indirect(const ir::Node& data, std::span<const ir::NodeId> tensors, const Position& position,
                    const Expr& valid = 1);

  TermId load(DType dtype, const Placement& from, const Position& position, const Expr& valid = 1);
  void store(TermId value, const Placement& to, const Position& position, const Expr& valid = 1);

  Stage stage;
  /// The contraction that was computed here, if any. Until the stage is tidied, the `expr` of its term is the
  /// sum of the position that it was asked for.
  std::optional<ir::NodeId> contraction;

  struct StackUse {
    ir::NodeId id;
    Position position;  ///< In its operands.
    Expr valid;
    Expr choice;
    bool is_regular = true;  ///< Whether every use has been at that position, and with a constant choice.
  };
  /// The stack that was computed here, if any, as it was first asked for. Unless it is regular the terms are
  /// wrong.
  std::optional<StackUse> stack;

 private:
  TermId elementwise(const ir::Node& node, ir::Op op, const Position& position, const Expr& valid);
  TermId view(const ir::Node& node, const ir::View& view, const Position& position, const Expr& valid);
  TermId reduce(const ir::Node& node, const ir::Reduce& reduce, Position position);
  TermId contract(const ir::Node& node, const ir::Contract& contract, Position position);
  TermId choose(ir::NodeId id, Position position, const Expr& valid);
  std::vector<TermId> operands_at(const ir::Node& node, const Position& position, const Expr& valid);

  const ir::Program& program_;
  const std::vector<int>& users_;
  Locator locate_;
  std::unordered_map<Digest, TermId> known_;
};

}  // namespace rabbet::schedule
