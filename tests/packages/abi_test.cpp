// A package that was built against an older header reads these offsets, so none of them may ever change.

#include <gmock/gmock.h>

#include <cstddef>

#include "base/dtype.hpp"
#include "rabbet/plugin.h"

namespace rabbet {
namespace {

/// Whether the fields lie at `first` and the multiples of 8 after it.
testing::AssertionResult in_words_from(std::size_t first, std::initializer_list<std::size_t> offsets) {
  for (const std::size_t offset : offsets) {
    if (offset != first)
      return testing::AssertionFailure() << "the field at " << first << " moved to " << offset;
    first += 8;
  }
  return testing::AssertionSuccess();
}

#define AT(field) offsetof(Struct, field)
#define EXPECT_WORDS(type, ...)                            \
  {                                                        \
    using Struct = type;                                   \
    EXPECT_TRUE(in_words_from(0, {__VA_ARGS__})) << #type; \
  }

TEST(Abi, FieldsStayWhereTheyAre){
    EXPECT_WORDS(RabbetHost, AT(struct_size), AT(fail), AT(log)) EXPECT_WORDS(RabbetIntList, AT(count),
                                                                              AT(values), sizeof(Struct))
        EXPECT_WORDS(RabbetSize, AT(hint), AT(id), sizeof(Struct)) EXPECT_WORDS(RabbetPort, AT(name),
                                                                                AT(flags), sizeof(Struct))
            EXPECT_WORDS(RabbetKernel, AT(key), AT(run), sizeof(Struct))
                EXPECT_WORDS(RabbetAttribute, AT(struct_size), AT(name), AT(kind), AT(count),
                             AT(values)) EXPECT_WORDS(RabbetNode, AT(struct_size), AT(name), AT(type),
                                                      AT(opset), AT(attribute_count), AT(attributes))
                    EXPECT_WORDS(RabbetSymbolicInput, AT(struct_size), AT(index), AT(instance), AT(dtype),
                                 AT(rank), AT(shape), AT(value_count),
                                 AT(values)) EXPECT_WORDS(RabbetShapeContext, AT(struct_size), AT(host),
                                                          AT(node), AT(input_count), AT(inputs),
                                                          AT(output_count), AT(apply), AT(expect),
                                                          AT(pin), AT(set_output), AT(count_axis))
                        EXPECT_WORDS(RabbetPlatform, AT(struct_size), AT(name), AT(family),
                                     AT(cores), AT(cube_cores), AT(vector_cores), AT(vector_bytes),
                                     AT(vector_registers), AT(ub_bytes), AT(l1_bytes), AT(l0a_bytes),
                                     AT(l0b_bytes), AT(l0c_bytes),
                                     AT(l2_bytes)) EXPECT_WORDS(RabbetParseContext, AT(struct_size), AT(host),
                                                                AT(type), AT(text),
                                                                AT(platform), AT(set_compile_info))
                            EXPECT_WORDS(RabbetArgument, AT(struct_size), AT(index), AT(instance), AT(dtype),
                                         AT(rank), AT(shape), AT(format), AT(stored_rank), AT(stored_shape),
                                         AT(stored_format),
                                         AT(values)) EXPECT_WORDS(RabbetCall, AT(struct_size), AT(node),
                                                                  AT(input_count), AT(inputs),
                                                                  AT(output_count), AT(outputs))
                                EXPECT_WORDS(RabbetTilingContext, AT(struct_size), AT(host), AT(call),
                                             AT(platform), AT(compile_info), AT(compile_info_size),
                                             AT(data_capacity), AT(key), AT(block_count), AT(append_data),
                                             AT(add_workspace))
                                    EXPECT_WORDS(RabbetKernelContext, AT(struct_size), AT(host),
                                                 AT(call), AT(inputs), AT(outputs), AT(counts), AT(block),
                                                 AT(block_count), AT(data), AT(data_size), AT(workspace),
                                                 AT(workspace_count), AT(workspace_offsets), AT(keep_string))
                                        EXPECT_WORDS(RabbetOperator, AT(struct_size), AT(name),
                                                     AT(tiling_version), AT(input_count), AT(inputs),
                                                     AT(output_count), AT(outputs), AT(attribute_count),
                                                     AT(attributes), AT(shape), AT(parse), AT(compile_text),
                                                     AT(tile), AT(kernel_count), AT(kernels))
                                            EXPECT_WORDS(RabbetPackage, AT(struct_size), AT(abi_version),
                                                         AT(operator_count), AT(operators))}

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
