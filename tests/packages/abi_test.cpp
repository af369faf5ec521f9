// A package that was built against an older header reads these offsets, so none of them may ever change.

#include <gmock/gmock.h>

#include "base/dtype.hpp"
#include "field_offsets.hpp"
#include "rabbet/plugin.h"

namespace rabbet {
namespace {

TEST(Abi, FieldsStayWhereTheyAre) {
  using Host = RabbetHost;
  EXPECT_TRUE(are_words(&Host::struct_size, &Host::fail, &Host::log));
  EXPECT_TRUE(are_words(&RabbetIntList::count, &RabbetIntList::values));
  EXPECT_EQ(sizeof(RabbetIntList), 16);
  EXPECT_TRUE(are_words(&RabbetSize::hint, &RabbetSize::id));
  EXPECT_EQ(sizeof(RabbetSize), 16);
  EXPECT_TRUE(are_words(&RabbetPort::name, &RabbetPort::flags));
  EXPECT_EQ(sizeof(RabbetPort), 16);
  EXPECT_TRUE(are_words(&RabbetKernel::key, &RabbetKernel::run));
  EXPECT_EQ(sizeof(RabbetKernel), 16);
  using Attribute = RabbetAttribute;
  EXPECT_TRUE(are_words(&Attribute::struct_size, &Attribute::name, &Attribute::kind, &Attribute::count,
                        &Attribute::values));
  using Node = RabbetNode;
  EXPECT_TRUE(are_words(&Node::struct_size, &Node::name, &Node::type, &Node::opset, &Node::attribute_count,
                        &Node::attributes));
  using Input = RabbetSymbolicInput;
  EXPECT_TRUE(are_words(&Input::struct_size, &Input::index, &Input::instance, &Input::dtype, &Input::rank,
                        &Input::shape, &Input::value_count, &Input::values));
  using Shape = RabbetShapeContext;
  EXPECT_TRUE(are_words(&Shape::struct_size, &Shape::host, &Shape::node, &Shape::input_count, &Shape::inputs,
                        &Shape::output_count, &Shape::apply, &Shape::expect, &Shape::pin, &Shape::set_output,
                        &Shape::count_axis));
  using Platform = RabbetPlatform;
  EXPECT_TRUE(are_words(&Platform::struct_size, &Platform::name, &Platform::family, &Platform::cores,
                        &Platform::cube_cores, &Platform::vector_cores, &Platform::vector_bytes,
                        &Platform::vector_registers, &Platform::ub_bytes, &Platform::l1_bytes,
                        &Platform::l0a_bytes, &Platform::l0b_bytes, &Platform::l0c_bytes,
                        &Platform::l2_bytes));
  using Parse = RabbetParseContext;
  EXPECT_TRUE(are_words(&Parse::struct_size, &Parse::host, &Parse::type, &Parse::text, &Parse::platform,
                        &Parse::set_compile_info));
  using Argument = RabbetArgument;
  EXPECT_TRUE(are_words(&Argument::struct_size, &Argument::index, &Argument::instance, &Argument::dtype,
                        &Argument::rank, &Argument::shape, &Argument::format, &Argument::stored_rank,
                        &Argument::stored_shape, &Argument::stored_format, &Argument::values));
  using Call = RabbetCall;
  EXPECT_TRUE(are_words(&Call::struct_size, &Call::node, &Call::input_count, &Call::inputs,
                        &Call::output_count, &Call::outputs));
  using Tiling = RabbetTilingContext;
  EXPECT_TRUE(are_words(&Tiling::struct_size, &Tiling::host, &Tiling::call, &Tiling::platform,
                        &Tiling::compile_info, &Tiling::compile_info_size, &Tiling::data_capacity,
                        &Tiling::key, &Tiling::block_count, &Tiling::append_data, &Tiling::add_workspace));
  using Launch = RabbetKernelContext;
  EXPECT_TRUE(are_words(&Launch::struct_size, &Launch::host, &Launch::call, &Launch::inputs, &Launch::outputs,
                        &Launch::counts, &Launch::block, &Launch::block_count, &Launch::data,
                        &Launch::data_size, &Launch::workspace, &Launch::workspace_count,
                        &Launch::workspace_offsets, &Launch::keep_string));
  using Operator = RabbetOperator;
  EXPECT_TRUE(are_words(&Operator::struct_size, &Operator::name, &Operator::tiling_version,
                        &Operator::input_count, &Operator::inputs, &Operator::output_count,
                        &Operator::outputs, &Operator::attribute_count, &Operator::attributes,
                        &Operator::shape, &Operator::parse, &Operator::compile_text, &Operator::tile,
                        &Operator::kernel_count, &Operator::kernels));
  using Package = RabbetPackage;
  EXPECT_TRUE(
      are_words(&Package::struct_size, &Package::abi_version, &Package::operator_count, &Package::operators));
}

TEST(Abi, NumbersTheDtypesAsRabbetDoes) {
  const std::map<int, DType> dtypes{{RABBET_F32, DType::F32},
                                    {RABBET_U8, DType::U8},
                                    {RABBET_I8, DType::I8},
                                    {RABBET_U16, DType::U16},
                                    {RABBET_I16, DType::I16},
                                    {RABBET_I32, DType::I32},
                                    {RABBET_I64, DType::I64},
                                    {RABBET_BOOL, DType::Bool},
                                    {RABBET_F16, DType::F16},
                                    {RABBET_F64, DType::F64},
                                    {RABBET_U32, DType::U32},
                                    {RABBET_U64, DType::U64},
                                    {RABBET_BF16, DType::BF16},
                                    {RABBET_UTF8, DType::String},
                                    {RABBET_F8E4M3FN, DType::F8E4M3FN},
                                    {RABBET_F8E4M3FNUZ, DType::F8E4M3FNUZ},
                                    {RABBET_F8E5M2, DType::F8E5M2},
                                    {RABBET_F8E5M2FNUZ, DType::F8E5M2FNUZ},
                                    {RABBET_U4, DType::U4},
                                    {RABBET_I4, DType::I4},
                                    {RABBET_F4E2M1, DType::F4E2M1},
                                    {RABBET_F8E8M0, DType::F8E8M0},
                                    {RABBET_U2, DType::U2},
                                    {RABBET_I2, DType::I2},
                                    {RABBET_F6E2M3, DType::F6E2M3},
                                    {RABBET_F6E3M2, DType::F6E3M2}};
  EXPECT_EQ(dtypes.size(), all_dtypes().size());
  for (const auto& [number, dtype] : dtypes) EXPECT_EQ(dtype_from_onnx(number), dtype);
}

}  // namespace
}  // namespace rabbet
