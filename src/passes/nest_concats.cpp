#include "passes/nest_concats.hpp"

#include <map>

#include "ir/views.hpp"
#include "passes/rewrite.hpp"

namespace rabbet::passes {

using namespace ir;

Program nest_concats(const Program& program, Assumptions& assumptions) {
  std::map<std::pair<int, std::vector<NodeId>>, Value> by_parts;
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    const auto* joined = value.node().as<Concat>();
    if (joined == nullptr || joined->capacity || value.node().operands.size() < 2) return value;
    const int axis = joined->axis;
    const std::vector<NodeId> parts = value.node().operands;
    const auto earlier = by_parts.find({axis, {parts.begin(), parts.end() - 1}});
    if (earlier != by_parts.end())
      value = concat(std::array{earlier->second, Value(value.builder(), parts.back())}, axis);
    return by_parts[{axis, parts}] = value;
  });
}

}  // namespace rabbet::passes
