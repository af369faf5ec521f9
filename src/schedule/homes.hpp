#pragma once

#include "schedule/layout.hpp"

namespace rabbet::schedule {

/// A place inside a concat.
struct Home {
  ir::NodeId whole = 0;     ///< The outermost concat, which has the buffer.
  std::vector<Expr> start;  ///< In that, along each axis.
  ir::NodeId parent = 0;    ///< The concat that has the node as its operand,
  int position = 0;         ///< and as which.
};

/// A stored node that is part of a concat lives there, and its other users read it there. That saves the copy
/// of a skip connection, of a dense block's features, and of a tensor that a window needs a border around. A
/// concat that only another one uses also takes that one's layout.
std::vector<std::optional<Home>> find_homes(const ir::Program& program, const std::vector<bool>& stored,
                                            std::vector<Layout>& layouts);

}  // namespace rabbet::schedule
