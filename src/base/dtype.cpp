#include "base/dtype.hpp"

#include <array>

#include "base/error.hpp"

namespace rabbet {
namespace {

enum class Family : std::uint8_t { Float, Signed, Unsigned, Bool };

struct Traits {
  std::string_view name;
  std::int64_t size;
  Family family;
};

Traits traits_of(DType dtype) {
  switch (dtype) {
    case DType::F16: return {"float16", 2, Family::Float};
    case DType::BF16: return {"bfloat16", 2, Family::Float};
    case DType::F32: return {"float32", 4, Family::Float};
    case DType::F64: return {"float64", 8, Family::Float};
    case DType::I8: return {"int8", 1, Family::Signed};
    case DType::I16: return {"int16", 2, Family::Signed};
    case DType::I32: return {"int32", 4, Family::Signed};
    case DType::I64: return {"int64", 8, Family::Signed};
    case DType::U8: return {"uint8", 1, Family::Unsigned};
    case DType::U16: return {"uint16", 2, Family::Unsigned};
    case DType::U32: return {"uint32", 4, Family::Unsigned};
    case DType::U64: return {"uint64", 8, Family::Unsigned};
    case DType::Bool: return {"bool", 1, Family::Bool};
  }
  invalid_input("{} is not the number of a dtype", static_cast<int>(dtype));
}

}  // namespace

std::span<const DType> all_dtypes() {
  static constexpr std::array all{DType::F32, DType::F64, DType::F16, DType::BF16, DType::I8,
                                  DType::I16, DType::I32, DType::I64, DType::U8,   DType::U16,
                                  DType::U32, DType::U64, DType::Bool};
  return all;
}

std::optional<DType> dtype_from_onnx(std::int64_t number) {
  for (const DType dtype : all_dtypes()) {
    if (static_cast<std::int64_t>(dtype) == number) return dtype;
  }
  return std::nullopt;
}

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
std::int64_t size_of(DType dtype) { return traits_of(dtype).size; }
bool is_float(DType dtype) { return traits_of(dtype).family == Family::Float; }
bool is_signed_integer(DType dtype) { return traits_of(dtype).family == Family::Signed; }
bool is_integer(DType dtype) { return !is_float(dtype) && dtype != DType::Bool; }

DType arithmetic_dtype(DType storage) {
  return storage == DType::F16 || storage == DType::BF16 ? DType::F32 : storage;
}

}  // namespace rabbet
