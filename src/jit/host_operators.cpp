#include "jit/host_operators.hpp"

#include "base/algorithm.hpp"
#include "jit/loops.hpp"
#include "jit/sequences.hpp"
#include "ops/registry.hpp"

namespace rabbet::jit {
namespace {

struct HostOperator {
  std::string_view name;
  std::int64_t since;
  std::vector<Tensor> (*run)(const HostCall&);
  void (*check)(const graph::Node&);
  std::array<std::string_view, 6> attributes;
};

template <Tensor (*function)(const HostCall&)>
std::vector<Tensor> one_output(const HostCall& call) {
  return {function(call)};
}

template <std::size_t most_inputs>
void takes(const graph::Node& node) {
  if (node.inputs.size() > most_inputs) unsupported("input {}", most_inputs);
  if (node.outputs.size() != 1) invalid_model("expected one output, not {}", node.outputs.size());
}

/// The reader leaves only constants of strings as nodes, whose addresses must not get into cached code.
Tensor constant(const HostCall& call) { return attribute<Tensor>(call.node, "value"); }

/// Of two with one name, the newer comes first.
constexpr auto operators = std::to_array<HostOperator>({
    {"ConcatFromSequence", 11, one_output<concat_from_sequence>, takes<1>, {"axis", "new_axis"}},
    {"Constant", 1, one_output<constant>, takes<0>, {"value"}},
    {"Loop", 1, run_loop, check_loop, {"body"}},
    {"Scan",
     9,
     run_scan,
     check_scan,
     {"body", "num_scan_inputs", "scan_input_axes", "scan_input_directions", "scan_output_axes",
      "scan_output_directions"}},
    {"Scan", 8, run_batched_scan, check_batched_scan, {"body", "num_scan_inputs", "directions"}},
    {"SequenceAt", 11, one_output<sequence_at>, takes<2>},
    {"SequenceConstruct", 11, one_output<sequence_construct>, takes<SIZE_MAX>},
    {"SequenceEmpty", 11, one_output<sequence_construct>, takes<0>, {"dtype"}},
    {"SequenceErase", 11, one_output<sequence_erase>, takes<2>},
    {"SequenceInsert", 11, one_output<sequence_insert>, takes<3>},
    {"SequenceMap", 17, sequence_map, check_sequence_map, {"body"}},
    {"SplitToSequence", 11, one_output<split_to_sequence>, takes<2>, {"axis", "keepdims"}},
});

const HostOperator* find_operator(const graph::Node& node) {
  if (!node.domain.empty() || node.opset > ops::newest_opset) return nullptr;
  const auto* found = std::ranges::find_if(operators, [&](const HostOperator& entry) {
    return entry.name == node.op_type && entry.since <= node.opset;
  });
  return found != operators.end() ? found : nullptr;
}

}  // namespace

bool runs_on_host(const graph::Node& node) { return find_operator(node) != nullptr; }

void check_host_node(const graph::Node& node) {
  const HostOperator& entry = *find_operator(node);
  for (const auto& [name, value] : node.attributes) {
    if (!contains(entry.attributes, name)) unsupported("the attribute '{}'", name);
  }
  entry.check(node);
}

std::vector<Tensor> run_on_host(const HostCall& call) { return find_operator(call.node)->run(call); }

}  // namespace rabbet::jit
