#include "graph/unchanged_states.hpp"

#include <unordered_map>

#include "base/algorithm.hpp"

namespace rabbet::graph {
namespace {

/// The inputs of a Loop and of its body start with the count and the condition, and the body's outputs with
/// the condition.
constexpr int controls = 2;

/// For each state, whether the body returns it as it came.
std::vector<bool> find_unchanged(const Graph& body) {
  std::unordered_map<ValueId, ValueId> origins;
  const auto origin_of = [&](ValueId id) { return origins.contains(id) ? origins[id] : id; };
  for (const Node& node : body.nodes) {
    if (node.op_type == "Identity" && node.domain.empty() && node.inputs.size() == 1 &&
        node.outputs.size() == 1)
      origins[node.outputs.front()] = origin_of(node.inputs.front());
  }
  return map_to_vector(count_to(body.inputs.size() - controls), [&](int state) {
    return origin_of(body.outputs[1 + state]) == body.inputs[controls + state];
  });
}

/// One that is not is refused later, by name.
bool is_well_formed(const Node& loop, const Graph& body) {
  return loop.inputs.size() >= controls && body.inputs.size() == loop.inputs.size() &&
         loop.outputs.size() + controls >= loop.inputs.size() &&
         body.outputs.size() == loop.outputs.size() + 1 &&
         !contains(std::span(loop.inputs).subspan(controls), absent);
}

}  // namespace

std::vector<Node> drop_unchanged_states(Model& model, Node& loop) {
  const auto attribute = loop.attributes.find("body");
  auto* held = attribute == loop.attributes.end()
                   ? nullptr
                   : std::get_if<std::shared_ptr<const Graph>>(&attribute->second);
  if (held == nullptr || !is_well_formed(loop, **held)) return {};
  const Graph& old = **held;
  const std::vector<bool> is_unchanged = find_unchanged(old);
  const auto count = std::ranges::count(is_unchanged, true);
  if (count == 0 || count == std::ssize(loop.outputs)) return {};

  const auto copy = [&](ValueId from, ValueId to) {
    return Node{.id = model.node_count++,
                .name = loop.name,
                .op_type = "Identity",
                .opset = loop.opset,
                .inputs = {from},
                .outputs = {to}};
  };
  Graph body;
  std::vector<Node> finals;
  for (const int state : count_to(is_unchanged.size())) {
    if (!is_unchanged[state]) continue;
    const ValueId initial = loop.inputs[controls + state];
    body.nodes.push_back(copy(initial, old.inputs[controls + state]));
    if (loop.outputs[state] != absent) finals.push_back(copy(initial, loop.outputs[state]));
    if (!model.values[initial].constant) loop.captures.push_back(initial);
  }
  std::ranges::sort(loop.captures);
  loop.captures.erase(std::ranges::unique(loop.captures).begin(), loop.captures.end());

  const auto without_them = [&](const std::vector<ValueId>& values, int first_state) {
    std::vector<ValueId> kept;
    for (int state = -first_state; const ValueId id : values) {
      if (state < 0 || state >= std::ssize(is_unchanged) || !is_unchanged[state]) kept.push_back(id);
      ++state;
    }
    return kept;
  };
  append(body.nodes, old.nodes);
  body.inputs = without_them(old.inputs, controls);
  body.outputs = without_them(old.outputs, 1);
  loop.inputs = without_them(loop.inputs, controls);
  loop.outputs = without_them(loop.outputs, 0);
  *held = std::make_shared<const Graph>(std::move(body));
  return finals;
}

}  // namespace rabbet::graph
