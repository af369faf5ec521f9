// The structure that the reader gives. What models compute, and how they are refused, is tested from Python.

#include "onnx/reader.hpp"

#include <gtest/gtest.h>

#include <protozero/pbf_writer.hpp>

namespace rabbet::onnx {
namespace {

using Names = std::vector<std::string>;

// A message is its fields, one after another.
std::string field(protozero::pbf_tag_type number, const std::string& bytes) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_bytes(number, bytes);
  return encoded;
}

std::string field(protozero::pbf_tag_type number, std::int64_t value) {
  std::string encoded;
  protozero::pbf_writer(encoded).add_int64(number, value);
  return encoded;
}

std::string input(const std::string& name) {
  return field(11, field(1, name) + field(2, field(1, field(1, 1))));
}
std::string output(const std::string& name) { return field(12, field(1, name)); }

std::string initializer(const std::string& name, std::int64_t bytes) {
  return field(5, field(1, bytes) + field(2, 2) + field(8, name) + field(9, std::string(bytes, 'w')));
}

std::string node(const std::string& op, const Names& inputs, const std::string& result,
                 std::string rest = "") {
  for (const std::string& name : inputs) rest += field(1, name);
  return field(1, field(4, op) + field(2, result) + rest);
}

std::string attribute(const std::string& name, const std::string& value) {
  return field(5, field(1, name) + value);
}
std::string body(const std::string& graph) { return attribute("body", field(6, graph)); }

graph::Model read(const std::string& graph, const std::string& rest = "") {
  const std::string file =
      field(1, 8) + field(7, graph) + field(8, field(1, "ai.onnx") + field(2, 17)) + rest;
  return read_bytes(std::as_bytes(std::span(file)));
}

Names names(const graph::Model& model, const std::vector<graph::ValueId>& ids) {
  Names list;
  for (const graph::ValueId id : ids) list.push_back(id == graph::absent ? "" : model.values[id].info.name);
  return list;
}

Names operators(const graph::Graph& graph) {
  Names list;
  for (const graph::Node& each : graph.nodes) list.push_back(each.op_type);
  return list;
}

TEST(Reader, KeepsAnOrderThatIsRight) {
  const auto model =
      read(input("x") + node("B", {"x"}, "b") + node("A", {"x"}, "a") + node("C", {"a", "b"}, "c"));
  EXPECT_EQ(operators(model.main), (Names{"B", "A", "C"}));
}

TEST(Reader, SortsNodesAfterWhatTheyReadOrCapture) {
  const auto model = read(input("x") + node("C", {}, "c", body(output("b"))) + node("B", {"a"}, "b") +
                          node("A", {"x"}, "a"));
  EXPECT_EQ(operators(model.main), (Names{"A", "B", "C"}));
}

TEST(Reader, SortsALongChainWithoutRecursion) {
  constexpr int length = 100'000;
  std::string graph = input("0");
  for (int i = length; i > 0; --i) graph += node("Neg", {std::to_string(i - 1)}, std::to_string(i));
  const auto model = read(graph);
  ASSERT_EQ(model.node_count, length);
  EXPECT_EQ(model.main.nodes.front().inputs, model.main.inputs);
}

TEST(Reader, CapturesReachEveryDepthAndLeaveOutConstants) {
  const std::string inner = node("Sum", {"x", "local", "w", "late", "x"}, "s") + output("s");
  const std::string outer = node("Neg", {"y"}, "local") + node("Loop", {}, "t", body(inner)) + output("t");
  const auto model = read(input("x") + input("y") + initializer("w", 1) + node("Loop", {}, "z", body(outer)) +
                          node("Constant", {}, "late", attribute("value_int", field(3, 7))));
  ASSERT_EQ(operators(model.main), Names{"Loop"});
  const graph::Node& loop = model.main.nodes[0];
  EXPECT_EQ(names(model, loop.captures), (Names{"x", "y"}));
  EXPECT_EQ(names(model, loop.subgraph("body").nodes[1].captures), (Names{"x", "local"}));
}

TEST(Reader, ASubgraphsOwnNameHidesTheOuterOne) {
  const auto model = read(input("x") + node("Loop", {}, "y", body(input("x") + output("x"))));
  const graph::Node& loop = model.main.nodes[0];
  EXPECT_TRUE(loop.captures.empty());
  EXPECT_EQ(loop.subgraph("body").outputs, loop.subgraph("body").inputs);
}

TEST(Reader, GivesEachNodeItsDomainsVersion) {
  const auto model = read(input("x") + node("Clip", {"x", "", "x"}, "a", field(7, "ai.onnx")) +
                              node("Op", {}, "b", field(7, "acme")),
                          field(8, field(1, "acme") + field(2, 3)));
  const graph::Node& clip = model.main.nodes[0];
  EXPECT_EQ(clip.domain, "");
  EXPECT_EQ(clip.opset, 17);
  EXPECT_EQ(names(model, clip.inputs), (Names{"x", "", "x"}));
  EXPECT_EQ(model.main.nodes[1].opset, 3);
}

TEST(Reader, TakesListsPackedOrNot) {
  const auto model =
      read(node("Op", {}, "y", attribute("axes", field(8, -1) + field(8, "\x02\x03") + field(8, 4))));
  EXPECT_EQ(std::get<std::vector<std::int64_t>>(model.main.nodes[0].attributes.at("axes")),
            (std::vector<std::int64_t>{-1, 2, 3, 4}));
}

TEST(Reader, LeavesOnlyLargeConstantsInPlace) {
  const auto model = read(initializer("small", graph::owned_constant_bytes) +
                          initializer("large", graph::owned_constant_bytes + 1));
  const auto in_place = [&](const graph::Value& value) {
    const std::span<const std::byte> source = model.sources.at(0);
    const auto* data = static_cast<const std::byte*>(value.constant->data);
    return std::less_equal()(source.data(), data) && std::less()(data, source.data() + source.size());
  };
  EXPECT_FALSE(in_place(model.values.at(0)));
  EXPECT_TRUE(in_place(model.values.at(1)));
}

TEST(Reader, KeepsMetadata) {
  EXPECT_EQ(read(input("x"), field(14, field(1, "author") + field(2, "Ada"))).metadata.at("author"), "Ada");
}

}  // namespace
}  // namespace rabbet::onnx
