#include "base/dtype.hpp"

#include <array>

#include "base/error.hpp"

namespace rabbet {
namespace {

enum class Family : std::uint8_t { Float, Signed, Unsigned, Bool, Opaque };

struct Traits {
  std::string_view name;
  int bits;
  Family family;
};

Traits traits_of(DType dtype) {
  switch (dtype) {
    case DType::F16: return {"float16", 16, Family::Float};
    case DType::BF16: return {"bfloat16", 16, Family::Float};
    case DType::F32: return {"float32", 32, Family::Float};
    case DType::F64: return {"float64", 64, Family::Float};
    case DType::I8: return {"int8", 8, Family::Signed};
    case DType::I16: return {"int16", 16, Family::Signed};
    case DType::I32: return {"int32", 32, Family::Signed};
    case DType::I64: return {"int64", 64, Family::Signed};
    case DType::U8: return {"uint8", 8, Family::Unsigned};
    case DType::U16: return {"uint16", 16, Family::Unsigned};
    case DType::U32: return {"uint32", 32, Family::Unsigned};
    case DType::U64: return {"uint64", 64, Family::Unsigned};
    case DType::Bool: return {"bool", 8, Family::Bool};
    case DType::F8E4M3FN: return {"float8_e4m3fn", 8, Family::Opaque};
    case DType::F8E4M3FNUZ: return {"float8_e4m3fnuz", 8, Family::Opaque};
    case DType::F8E5M2: return {"float8_e5m2", 8, Family::Opaque};
    case DType::F8E5M2FNUZ: return {"float8_e5m2fnuz", 8, Family::Opaque};
    case DType::F8E8M0: return {"float8_e8m0fnu", 8, Family::Opaque};
    case DType::F6E2M3: return {"float6_e2m3fn", 6, Family::Opaque};
    case DType::F6E3M2: return {"float6_e3m2fn", 6, Family::Opaque};
    case DType::F4E2M1: return {"float4_e2m1fn", 4, Family::Opaque};
    case DType::I4: return {"int4", 4, Family::Opaque};
    case DType::U4: return {"uint4", 4, Family::Opaque};
    case DType::I2: return {"int2", 2, Family::Opaque};
    case DType::U2: return {"uint2", 2, Family::Opaque};
    case DType::String: return {"string", 8 * sizeof(const char*), Family::Opaque};
    case DType::Sequence: return {"sequence", 8 * sizeof(Tensor), Family::Opaque};
    case DType::Nothing: return {"nothing", 8, Family::Opaque};
  }
  invalid_input("{} is not the number of a dtype", static_cast<int>(dtype));
}

}  // namespace

std::span<const DType> all_dtypes() {
  using enum DType;
  static constexpr std::array all{
      F32,      F64,        F16,    BF16,       I8,     I16,    I32,    I64,    U8, U16, U32, U64, Bool,
      F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0, F6E2M3, F6E3M2, F4E2M1, I4, U4,  I2,  U2,  String};
  return all;
}

std::optional<DType> dtype_from_onnx(std::int64_t number) {
  for (const DType dtype : all_dtypes()) {
    if (static_cast<std::int64_t>(dtype) == number) return dtype;
  }
  return std::nullopt;
}

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
std::int64_t size_of(DType dtype) { return (traits_of(dtype).bits + 7) / 8; }
int bits_of(DType dtype) { return traits_of(dtype).bits; }
bool is_float(DType dtype) { return traits_of(dtype).family == Family::Float; }
bool is_signed_integer(DType dtype) { return traits_of(dtype).family == Family::Signed; }
bool is_integer(DType dtype) {
  return is_signed_integer(dtype) || traits_of(dtype).family == Family::Unsigned;
}
bool is_opaque(DType dtype) { return traits_of(dtype).family == Family::Opaque; }

DType arithmetic_dtype(DType storage) {
  if (is_opaque(storage)) return storage == DType::String ? DType::U64 : DType::U8;
  return storage == DType::F16 || storage == DType::BF16 ? DType::F32 : storage;
}

}  // namespace rabbet
