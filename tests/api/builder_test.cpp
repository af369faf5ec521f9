// Models that are put together call by call.

#include "rabbet/builder.hpp"

#include <gmock/gmock.h>

#include "base/algorithm.hpp"

namespace rabbet {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Model model_of(GraphBuilder::Node node, const std::vector<Tensor>& inputs) {
  GraphBuilder builder;
  for (const Tensor& input : inputs) node.inputs.emplace_back(builder.input({.dtype = input.dtype}));
  for (const GraphBuilder::Value output : builder.add(node)) builder.output(output, {});
  return builder.build({.threads = 1, .cache_dir = ""});
}

std::vector<Tensor> run(const GraphBuilder::Node& node, const std::vector<Tensor>& inputs) {
  return model_of(node, inputs).run(inputs);
}

template <class T>
Tensor filled(DType dtype, const Dims& shape, T value) {
  Tensor tensor = Tensor::allocate(dtype, shape);
  std::ranges::fill(tensor.elements<T>(), value);
  return tensor;
}

Tensor ones(std::int64_t count) { return filled<std::int64_t>(DType::I64, {count}, 1); }

TEST(BuiltModel, RefusesConstantsThatHoldAddresses) {
  for (const Tensor& tensor :
       {Tensor::strings({}, std::array{std::string_view("text")}), Tensor::sequence({ones(1)})})
    EXPECT_THAT([&] { GraphBuilder().constant(tensor); },
                ThrowsMessage<Error>(HasSubstr("a constant of type")));
}

TEST(BuiltModel, RefusesALongListByItsLength) {
  const Tensor x = filled(DType::F32, {1, 1, 2, 2}, 0.0F);
  const Tensor list = ones(60'000);
  const auto refusal = ThrowsMessage<Error>(HasSubstr("at most 24 numbers, not 60000"));
  EXPECT_THAT([&] { run({"Slice"}, {x, list, list}); }, refusal);
  for (const char* name : {"AffineGrid", "CenterCropPad", "Pad", "ReduceSum", "Split", "Squeeze"})
    EXPECT_THAT([&] { run({name}, {x, list}); }, refusal) << name;
  EXPECT_THAT([&] { run({"ConstantOfShape"}, {list}); }, ThrowsMessage<Error>(HasSubstr("60000 axes")));
}

TEST(BuiltModel, SplitsIntoMorePartsThanAShortListHolds) {
  const std::vector<Tensor> parts = run({.op = "Split", .outputs = 30}, {ones(30), ones(30)});
  EXPECT_THAT(map_to_vector(parts, &Tensor::element_count), testing::Each(1));
  EXPECT_EQ(parts.size(), 30);
}

TEST(BuiltModel, AMeanOfFloat16DoesNotOverflowOnItsWay) {
  constexpr std::uint16_t largest = 0x7bff;
  const Tensor x = filled(DType::F16, {1}, largest);
  EXPECT_EQ(run({"Mean"}, {x, x}).front().elements<std::uint16_t>().front(), largest);
}

TEST(BuiltModel, DropoutsShareAMaskOnlyIfTheyShareASeed) {
  GraphBuilder builder;
  const Tensor x = filled(DType::F32, {64}, 1.0F);
  const GraphBuilder::Value input = builder.input({"x", DType::F32});
  const GraphBuilder::Value trains = builder.constant(filled(DType::Bool, {}, true));
  for (const std::int64_t seed : {123'456'789, 123'456'789, 123'456'790})
    builder.output(builder.add({"Dropout", {input, std::nullopt, trains}, {{"seed", seed}}}).front(), {});
  const std::vector<Tensor> y = builder.build({.cache_dir = ""}).run(std::array{x});
  EXPECT_TRUE(std::ranges::equal(y[0].elements<float>(), y[1].elements<float>()));
  EXPECT_FALSE(std::ranges::equal(y[0].elements<float>(), y[2].elements<float>()));
}

TEST(Profile, AKernelThatDidNotRunHasRatesOfZero) {
  const Profile profile{.kernels = {{}}, .time = 1, .peak_flops = 1, .peak_bandwidth = 1};
  EXPECT_THAT(to_string(profile), testing::Not(HasSubstr("nan")));
}

}  // namespace
}  // namespace rabbet
