#include "schedule/layout.hpp"

#include "base/algorithm.hpp"
#include "ir/analysis.hpp"
#include "schedule/stage.hpp"
#include "shape/analysis.hpp"

namespace rabbet::schedule {
namespace {

using namespace ir;

/// Nothing, where any layout is as good.
using Preference = std::optional<Layout>;

/// Orders the result's axes as those of the source that they move along.
Preference follow(const Shape& shape, const std::vector<Expr>& index, const Layout& source) {
  std::vector<std::pair<int, double>> keys(shape.size(), {-1, 0});
  for (const int depth : count_to(source.size())) {
    const Expr& expr = index[source[depth]];
    for (const int axis : count_to(shape.size())) {
      if (expr.depends_on(axis)) keys[axis] = {depth, -magnitude(stride_along(expr, axis).value_or(1))};
    }
  }
  Layout layout = count_to(shape.size());
  // A broadcast tensor is the small operand of whatever uses it, and has no say.
  if (std::ranges::any_of(layout, [&](int axis) { return keys[axis].first < 0 && shape[axis] != 1; }))
    return {};
  std::ranges::stable_sort(layout, {}, [&](int axis) { return keys[axis]; });
  return layout;
}

Preference for_contract(const Node& node, const Contract& contract, bool has_weights) {
  const auto columns = [&](int axis) {
    return has_weights && uses(contract.right, axis) && !uses(contract.left, axis)
               ? magnitude(node.shape[axis])
               : 0;
  };
  Layout layout = count_to(node.shape.size());
  std::ranges::stable_partition(layout, [&](int axis) {
    return !uses(contract.right, axis) || (!has_weights && uses(contract.left, axis));
  });
  // Of several axes that only the weights have, such as channels and phases, vectors take the longest.
  const auto longest = std::ranges::max_element(layout.rbegin(), layout.rend(), {}, columns);
  if (longest != layout.rend() && columns(*longest) > 1) std::rotate(layout.rbegin(), longest, longest + 1);
  return layout;
}

/// For a factor that has the axes of the result, and then those of the sum.
Layout with_terms_last(Layout result, const Node& factor) {
  while (result.size() < factor.shape.size()) result.push_back(static_cast<int>(result.size()));
  return result;
}

Layout without_axes(const Layout& source, const std::vector<int>& axes) {
  Layout layout;
  for (const int axis : source) {
    if (!contains(axes, axis))
      layout.push_back(axis - static_cast<int>(std::ranges::lower_bound(axes, axis) - axes.begin()));
  }
  return layout;
}

/// For each node, the axis that a product or a transform would like innermost, or -1.
std::vector<int> find_wishes(const Program& program, const std::vector<bool>& constant) {
  constexpr std::int64_t min_channels = 8;
  std::vector<int> wishes(program.nodes.size(), -1);
  for (auto id = static_cast<NodeId>(program.nodes.size()) - 1; id >= 0; --id) {
    const Node& node = program[id];
    const auto wish_for = [&](const std::vector<Expr>& index, int along) {
      const Shape& shape = program[node.operands[0]].shape;
      for (const int axis : count_to(index.size())) {
        if (stride_along(index[axis], along) == Expr(1) && shape[axis].constant().value_or(0) >= min_channels)
          wishes[node.operands[0]] = axis;
      }
    };
    if (const auto* contract = node.as<Contract>(); contract != nullptr && constant[node.operands[1]]) {
      if (contract->extents.size() > 1 && contract->extents[0].constant().value_or(0) >= min_channels)
        wish_for(contract->left, static_cast<int>(node.shape.size()));
    } else if (node.is<View>() && wishes[id] >= 0) {
      wish_for(node.as<View>()->index, wishes[id]);
    } else if (node.is<Stack>() || (node.is<Elementwise>() && wishes[id] >= 0)) {
      for (const NodeId operand : node.operands)
        wishes[operand] = node.is<Stack>() ? static_cast<int>(node.shape.size()) - 2 : wishes[id];
    }
  }
  return wishes;
}

void move_last(Layout& layout, int axis) {
  std::ranges::stable_partition(layout, [&](int other) { return other != axis; });
}

/// A table look-up is as slow in any layout, so it takes the one that suits what reads it. Such is the
/// relative position bias that every layer of an attention adds to its scores.
void turn_gathers(const Program& program, const std::vector<Preference>& preferences,
                  std::vector<Layout>& layouts) {
  std::vector<int> innermost(program.nodes.size(), -1);
  for (auto id = static_cast<NodeId>(program.nodes.size()) - 1; id >= 0; --id) {
    const Node& node = program[id];
    const int axis = preferences[id] && !node.shape.empty() ? layouts[id].back() : innermost[id];
    if (axis < 0) continue;
    if (node.is<Gather>()) {
      move_last(layouts[id], axis);
    } else if (node.is<Elementwise>()) {
      for (const NodeId operand : node.operands) innermost[operand] = axis;
    } else if (const auto* view = node.as<View>()) {
      for (const int source : count_to(view->index.size())) {
        if (stride_along(view->index[source], axis) == Expr(1)) innermost[node.operands[0]] = source;
      }
    }
  }
}

}  // namespace

std::vector<Layout> choose_layouts(const Program& program) {
  const std::vector<bool> constant = find_constants(program);
  const std::vector<int> wishes = find_wishes(program, constant);
  std::vector<Preference> preferences(program.nodes.size());
  std::vector<Layout> layouts;
  for (const NodeId id : count_to(program.nodes.size())) {
    const Node& node = program[id];
    Preference& preference = preferences[id];
    if (const auto* contract = node.as<Contract>()) {
      preference = for_contract(node, *contract, constant[node.operands[1]]);
      if (contract->summing == Summing::InPairs)
        layouts[node.operands[0]] = with_terms_last(*preference, program[node.operands[0]]);
    } else if (node.is<Stack>()) {
      // The stacked axis is unrolled, so it makes way for the one that the vectors take.
      preference = layouts[node.operands[0]];
      preference->insert(preference->end() - (preference->empty() ? 0 : 1),
                         static_cast<int>(preference->size()));
    } else if (node.is<Elementwise, Check, Concat, Scan>()) {
      // The first operand that has a preference decides, or of a concat's parts the largest.
      double most = -1;
      for (const NodeId operand : node.operands) {
        const double size = node.is<Concat>() ? magnitude(product(program[operand].shape)) : 0;
        if (preferences[operand] && size > most)
          std::tie(preference, most) = std::pair(preferences[operand], size);
      }
      // A border around the caller's tensor is a copy anyway, and may as well turn it.
      if (!preference && node.is<Concat>() && !node.as<Concat>()->capacity && wishes[id] >= 0) {
        preference = count_to(node.shape.size());
        move_last(*preference, wishes[id]);
      }
    } else if (node.is<View, Reduce>() && preferences[node.operands[0]]) {
      const Layout& source = layouts[node.operands[0]];
      preference = node.is<View>() ? follow(node.shape, node.as<View>()->index, source)
                                   : without_axes(source, node.as<Reduce>()->axes);
    }
    layouts.push_back(preference.value_or(count_to(node.shape.size())));
  }
  turn_gathers(program, preferences, layouts);
  std::vector<NodeId> row_major = program.outputs;
  for (const Node& node : program.nodes) {
    if (node.is<Call>()) append(row_major, node.operands);
  }
  for (const NodeId id : row_major) layouts[id] = count_to(program[id].shape.size());
  return layouts;
}

}  // namespace rabbet::schedule
