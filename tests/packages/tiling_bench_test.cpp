#include "rabbet/tiling_bench.hpp"

#include <gmock/gmock.h>

namespace rabbet::tiling {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

ContextBuilder top_k(std::int64_t k) {
  return ContextBuilder()
      .input({DType::F32, {100, 8192}})
      .input(constant(Tensor::borrow(DType::I64, {1}, &k)))
      .output({DType::F32, {100, k}})
      .output({DType::I64, {100, k}});
}

TEST(TilingBench, EachBuilderHasItsOwnPlatform) {
  const Function function = Registry().find("TopK");
  const ContextBuilder small = top_k(5).platform(platform("Ascend310P3"));
  const ContextBuilder large = top_k(5000).platform(platform("Ascend910B1"));
  const Result result = function.tile(small.build());
  EXPECT_EQ(result.key, 0);
  EXPECT_EQ(result.block_count, 8);
  EXPECT_THAT(result.workspaces, ElementsAre(8 * 8192 * 8, 8 * 8192 * 8));
  EXPECT_EQ(function.tile(large.build()).key, 1);
  EXPECT_EQ(function.tile(large.build()).block_count, 48);
}

TEST(TilingBench, AnAttributeKeepsItsType) {
  Attributes attributes = ContextBuilder()
                              .attribute("s", "text")
                              .attribute("i", 0)
                              .attribute("b", true)
                              .attribute("f", 0.5F)
                              .build()
                              .attributes;
  EXPECT_EQ(std::get<std::string>(attributes["s"]), "text");
  EXPECT_EQ(std::get<std::int64_t>(attributes["i"]), 0);
  EXPECT_TRUE(std::get<bool>(attributes["b"]));
  EXPECT_EQ(std::get<double>(attributes["f"]), 0.5);
}

TEST(TilingBench, HoldsATilingToItsCapacities) {
  const Function function = Registry().find("TopK");
  EXPECT_THAT([&] { function.tile(top_k(5).data_capacity(8).build()); },
              ThrowsMessage<Error>(HasSubstr("capacity of 8")));
  EXPECT_THAT([&] { function.tile(top_k(5).workspace_capacity(1).build()); },
              ThrowsMessage<Error>(HasSubstr("capacity of 1")));
}

TEST(TilingBench, AnOperatorNeedsNoParseFunction) {
  EXPECT_TRUE(Registry().find("TopK").parse(ParseContextBuilder().text("{}").build()).empty());
}

}  // namespace
}  // namespace rabbet::tiling
