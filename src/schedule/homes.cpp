#include "schedule/homes.hpp"

#include "base/algorithm.hpp"
#include "ir/analysis.hpp"

namespace rabbet::schedule {
namespace {

using namespace ir;

bool order_alike(const Shape& shape, Layout first, Layout second) {
  const auto is_trivial = [&](int axis) { return shape[axis] == 1; };
  std::erase_if(first, is_trivial);
  std::erase_if(second, is_trivial);
  return first == second;
}

}  // namespace

std::vector<std::optional<Home>> find_homes(const Program& program, const std::vector<bool>& stored,
                                            std::vector<Layout>& layouts) {
  const std::vector<int> users = count_users(program);
  const std::vector<bool> constant = find_constants(program);
  const std::vector<Expr> steps = find_steps(program);
  std::vector<bool> is_placed(program.nodes.size());
  for (const NodeId output : program.outputs) is_placed[output] = true;

  std::vector<std::optional<Home>> homes(program.nodes.size());
  for (auto id = static_cast<NodeId>(program.nodes.size()) - 1; id >= 0; --id) {
    const Node& node = program[id];
    const auto* concat = node.as<Concat>();
    if (concat == nullptr) continue;
    Home home = homes[id].value_or(Home{id, std::vector<Expr>(node.shape.size())});
    home.parent = id;
    // A cache that grows in place has its first part already, and belongs to the caller.
    const bool grows = program[home.whole].as<Concat>()->capacity.has_value();
    for (home.position = 0; const NodeId part : node.operands) {
      const bool is_nested = program[part].is<Concat>() && users[part] == 1;

      const bool may_share = stored[part] && !grows && !constant[part] && steps[part] == 0 &&
                             steps[id] == 0 && !program[part].is<Input, State, History, Result>() &&
                             order_alike(program[part].shape, layouts[part], layouts[id]);
      if (!is_placed[part] && (is_nested || may_share)) {
        is_placed[part] = true;
        homes[part] = home;
        layouts[part] = layouts[id];
      }
      if (!node.shape.empty()) home.start[concat->axis] += program[part].shape[concat->axis];
      ++home.position;
    }
  }
  return homes;
}

}  // namespace rabbet::schedule
