// The builder, the verifier, the text form and the evaluator.

#include <gmock/gmock.h>

#include "base/dtype.hpp"
#include "ir/compute.hpp"
#include "ir/elementwise.hpp"
#include "ir/evaluate.hpp"
#include "ir/number.hpp"
#include "ir/views.hpp"
#include "shape/analysis.hpp"

namespace rabbet::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A trace of x, which is float32[3, 2], and k, which is an int64 scalar that holds 7.
struct Traced : testing::Test {
  Value input(int index, const Shape& shape) {
    return builder.add(Input{index, dense_strides(shape)}, {}, tensors[index].dtype, shape);
  }
  Program row_sums() const { return builder.finish(std::array{reduce(Op::Add, x * 2.0, {1})}); }

  std::array<float, 6> floats{};
  std::int64_t seven = 7;
  std::array<Tensor, 2> tensors{Tensor::borrow(DType::F32, {3, 2}, floats.data()),
                                Tensor::borrow(DType::I64, {}, &seven)};
  Assumptions assumptions{tensors};
  Builder builder{assumptions};
  Expr rows = assumptions.size(0, 0);
  Value x = input(0, {rows, 2});
  Value k = input(1, {});
};

using Building = Traced;
using Verifying = Traced;
using Evaluating = Traced;

TEST_F(Building, EqualNodesAreSharedAndLiteralsFold) {
  EXPECT_EQ((x + x).id(), (x + x).id());
  EXPECT_EQ(literal_of(builder.literal(6, DType::I32) * 7), Number(42));
}

TEST_F(Building, AReductionIsNotTakenForItsOperation) {
  EXPECT_TRUE(applies(x * x, Op::Mul));
  EXPECT_FALSE(applies(reduce(Op::Mul, x, {1}), Op::Mul));
  EXPECT_TRUE(is_relu(maximum(x, 0)));
  EXPECT_FALSE(is_relu(reduce(Op::Max, x, {1})));
}

TEST(Numbers, ZeroFillsATensorOfAnyDtype) {
  for (const DType dtype : all_dtypes())
    EXPECT_EQ(convert(0.0, dtype), is_float(dtype) ? Number(0.0) : Number(0)) << name_of(dtype);
  EXPECT_EQ(range_of(DType::String).high, Interval::infinity);
}

TEST_F(Building, TheTextFormHasOnlyWhatTheOutputsNeed) {
  EXPECT_EQ(to_string(row_sums()),
            "%0: float32[s0, 2] = input 0 strides [2, 1]\n"
            "%1: float32[s0, 2] = literal 2\n"
            "%2: float32[s0, 2] = mul (%0, %1)\n"
            "%3: float32[s0] = reduce add axes [1] (%2)\n"
            "return %3\n");
}

TEST_F(Verifying, EachBrokenRuleIsNamed) {
  const auto expect_refusal = [&](const char* rule, const auto& damage) {
    Program program = row_sums();
    verify(program);
    damage(program.nodes);
    EXPECT_THAT([&] { verify(program); }, ThrowsMessage<Error>(HasSubstr(rule)));
  };
  using Nodes = std::vector<Node>;
  expect_refusal("%2 breaks the rule that operands come first",
                 [](Nodes& nodes) { nodes[2].operands[0] = 3; });
  expect_refusal("the right number of operands", [](Nodes& nodes) { nodes[2].operands.pop_back(); });
  expect_refusal("shapes agree", [](Nodes& nodes) { nodes[1].shape[1] = 5; });
  expect_refusal("operands share a dtype", [](Nodes& nodes) { nodes[1].dtype = DType::F64; });
  expect_refusal("a literal is of its dtype", [](Nodes& nodes) { nodes[1].dtype = DType::I32; });
  expect_refusal("the other axes are kept", [](Nodes& nodes) { nodes[3].primitive = Reduce{Op::Add, {0}}; });
  expect_refusal("every index belongs to an axis",
                 [](Nodes& nodes) { nodes[3].primitive = View{indices_of(nodes[2].shape)}; });
  expect_refusal("an output is no node", [](Nodes& nodes) { nodes.pop_back(); });
}

TEST_F(Evaluating, ArithmeticOnSizesStaysSymbolicAndAssumesNothing) {
  const std::array parts{builder.formula(rows, {1}), builder.literal(4, DType::I64, {1})};
  const Value shape = concat(parts, 0);
  EXPECT_EQ(integers_of(shape + 1), (Shape{rows + 1, 5}));
  EXPECT_EQ(integers_of(reduce(Op::Mul, shape, {0})), Shape{4 * rows});
  EXPECT_THAT(constant_elements_of(shape), testing::ElementsAre(std::nullopt, 4));
  EXPECT_TRUE(assumptions.guard().conditions.empty());
}

TEST_F(Evaluating, AnIntegerInputBecomesASymbol) {
  const Expr doubled = integers_of(k * 2)->front();
  EXPECT_FALSE(doubled.constant());
  EXPECT_EQ(assumptions.hint(doubled), 14);
}

TEST_F(Evaluating, WhatIsComputedFromFloatsNeedsARun) {
  const Value total = reduce(Op::Add, take(x, 0, 0), {0});
  EXPECT_FALSE(integers_of(cast(total, DType::I64)));
  EXPECT_FALSE(floats_of(total));
}

TEST_F(Evaluating, FloatsRoundAsTheirDtypeDoes) {
  EXPECT_EQ(floats_of(builder.literal(1.0, DType::F32) / 3.0), std::vector<double>{1.0F / 3.0F});
}

}  // namespace
}  // namespace rabbet::ir
