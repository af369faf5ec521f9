#include "graph/rewrites.hpp"

#include <unordered_map>
#include <utility>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "graph/editing.hpp"
#include "graph/unchanged_states.hpp"

namespace rabbet::graph {
namespace {

bool is(const Node& node, std::string_view op_type, std::string_view domain = "") {
  return node.op_type == op_type && node.domain == domain;
}

/// Appends the nodes that stand for one of the user's, and names them after it.
class Replacement {
 public:
  Replacement(Model& model, const Node& original, std::vector<Node>& nodes)
      : model_(model), original_(original), nodes_(nodes) {}

  void require(bool condition, std::string_view rule) const {
    if (!condition) invalid_model("{}: expected {}", describe(model_, original_), rule);
  }

  ValueId new_value(std::string_view what) {
    return add_value(model_, fmt::format("({} of the {})", what, describe(model_, original_)));
  }

  Node& add(std::string op_type, std::vector<ValueId> inputs, std::vector<ValueId> outputs) {
    return nodes_.emplace_back(Node{.id = model_.node_count++,
                                    .name = original_.name,
                                    .domain = std::string(own_domain),
                                    .op_type = std::move(op_type),
                                    .opset = 1,
                                    .inputs = std::move(inputs),
                                    .outputs = std::move(outputs)});
  }

  /// Where the graph in an attribute takes its one input from and leaves its one output, once its nodes have
  /// been added. Without the attribute, those are the same value.
  std::pair<ValueId, ValueId> inline_body(std::string_view attribute, std::string_view what) {
    if (!original_.attributes.contains(attribute)) {
      const ValueId value = new_value(what);
      return {value, value};
    }
    const Graph& body = original_.subgraph(attribute);
    require(body.inputs.size() == 1 && body.outputs.size() == 1, "subgraphs of one input and one output");
    append(nodes_, body.nodes);
    return {body.inputs.front(), body.outputs.front()};
  }

 private:
  Model& model_;
  const Node& original_;
  std::vector<Node>& nodes_;
};

/// With its subgraphs inlined, it is fused like any other attention.
void expand_flex_attention(const Node& node, Replacement replacement) {
  replacement.require(node.inputs.size() == 3 && node.outputs.size() == 1, "three inputs and one output");
  const auto [scores, modified_scores] = replacement.inline_body("score_mod", "scores");
  const auto [weights, modified_weights] = replacement.inline_body("prob_mod", "probabilities");
  auto& attributes =
      replacement.add("FlexAttentionScores", {node.inputs[0], node.inputs[1]}, {scores}).attributes;
  attributes = node.attributes;
  attributes.erase("score_mod");
  attributes.erase("prob_mod");
  replacement.add("FlexAttentionSoftmax", {modified_scores, scores}, {weights});
  replacement.add("FlexAttentionValues", {modified_weights, weights, node.inputs[2]}, node.outputs);
}

/// The width of its result has no bound in its input's shape, so it is counted first.
void expand_string_split(const Node& node, Replacement replacement) {
  replacement.require(node.inputs.size() == 1 && node.outputs.size() == 2, "one input and two outputs");
  const ValueId width = replacement.new_value("width");
  replacement.add("StringSplitCounts", node.inputs, {node.outputs[1], width}).attributes = node.attributes;
  replacement.add("StringSplitParts", {node.inputs[0], width}, {node.outputs[0]}).attributes =
      node.attributes;
}

/// PyTorch writes split, chunk and unbind as SplitToSequence and SequenceAt. Reading each part straight from
/// the whole makes it a view, where a sequence would end the slice.
void bypass_sequences(std::vector<Node>& nodes) {
  std::unordered_map<ValueId, const Node*> splits;
  for (const Node& node : nodes) {
    if (is(node, "SplitToSequence") && node.outputs.size() == 1) splits[node.outputs.front()] = &node;
  }
  for (Node& node : nodes) {
    if (!is(node, "SequenceAt") || node.inputs.size() != 2 || !node.attributes.empty()) continue;
    const auto split = splits.find(node.inputs.front());
    if (split == splits.end()) continue;
    node.domain = own_domain;
    node.op_type = "SequenceAtOfSplit";
    node.opset = 1;
    node.attributes = split->second->attributes;
    node.inputs.erase(node.inputs.begin());
    append(node.inputs, split->second->inputs);
  }
}

}  // namespace

bool is_expanded(const Node& node) {
  return is(node, "StringSplit") || (is(node, "FlexAttention", "ai.onnx.preview") && node.opset == 1);
}

void rewrite(Model& model, std::vector<Node>& nodes) {
  std::vector<Node> rewritten;
  rewritten.reserve(nodes.size());
  for (Node& node : nodes) {
    if (is(node, "Loop")) append(rewritten, drop_unchanged_states(model, node));
    if (!is_expanded(node)) {
      rewritten.push_back(std::move(node));
    } else if (is(node, "StringSplit")) {
      expand_string_split(node, {model, node, rewritten});
    } else {
      expand_flex_attention(node, {model, node, rewritten});
    }
  }
  bypass_sequences(rewritten);
  nodes = std::move(rewritten);
}

void share_length_ranges(Model& model, const std::function<bool(const Node&)>& is_overridden) {
  constexpr int lengths = 5;
  constexpr int total = 6;
  std::map<std::vector<ValueId>, ValueId> ranges;
  for (Node& node : std::exchange(model.main.nodes, {})) {
    if (is(node, "GroupQueryAttention", "com.microsoft") && node.inputs.size() > total &&
        !is_overridden(node)) {
      const auto [range, is_new] = ranges.try_emplace({node.inputs[lengths], node.inputs[total]});
      if (is_new) {
        Replacement replacement(model, node, model.main.nodes);
        replacement.require(!contains(range->first, absent), "seqlens_k and total_sequence_length");
        range->second = replacement.new_value("lengths");
        replacement.add("LengthRange", range->first, {range->second});
      }
      node.inputs[total] = range->second;
    }
    model.main.nodes.push_back(std::move(node));
  }
}

}  // namespace rabbet::graph
