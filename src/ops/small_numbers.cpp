#include "ops/small_numbers.hpp"

#include <cmath>

#include "base/dtype.hpp"
#include "ops/arguments.hpp"
#include "ops/arithmetic.hpp"

namespace rabbet::ops {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A sign, an exponent and a fraction. The last two together are the code.
struct Format {
  enum class Specials : std::uint8_t {
    None,
    Nan,             ///< The code after the largest number.
    InfinityAndNan,  ///< That code, and those after it.
    NanForMinusZero,
  };

  int fraction_bits;
  int bias;
  int largest_code;
  Specials specials;
};

std::optional<Format> format_of(DType dtype) {
  using enum Format::Specials;
  switch (dtype) {
    case DType::F8E4M3FN: return Format{3, 7, 0x7e, Nan};
    case DType::F8E4M3FNUZ: return Format{3, 8, 0x7f, NanForMinusZero};
    case DType::F8E5M2: return Format{2, 15, 0x7b, InfinityAndNan};
    case DType::F8E5M2FNUZ: return Format{2, 16, 0x7f, NanForMinusZero};
    case DType::F6E2M3: return Format{3, 1, 0x1f, None};
    case DType::F6E3M2: return Format{2, 3, 0x1f, None};
    case DType::F4E2M1: return Format{1, 1, 0x7, None};
    default: return std::nullopt;
  }
}

/// float32 or float64, as an integer.
struct Wide {
  static Wide of(DType dtype) {
    return dtype == DType::F32 ? Wide{DType::I32, 23, 127} : Wide{DType::I64, 52, 1023};
  }

  DType bits;
  int fraction_bits;
  std::int64_t bias;
};

int top_bit_of(DType dtype) { return 1 << (bits_of(dtype) - 1); }
bool is_small_signed(DType dtype) { return dtype == DType::I4 || dtype == DType::I2; }
Value bytes_of(Value x) { return cast(bitcast(x, DType::U8), DType::I32); }
Value from_bytes(Value bytes, DType dtype) { return bitcast(cast(bytes, DType::U8), dtype); }

Value decode(Value x, const Format& format) {
  using enum Format::Specials;
  const Wide wide = Wide::of(DType::F32);
  const int sign = top_bit_of(x.dtype());
  const Value bytes = bytes_of(x);
  const Value code = bytes & (sign - 1);
  const Value normal = (code << (wide.fraction_bits - format.fraction_bits)) +
                       ((wide.bias - format.bias) << wide.fraction_bits);
  const Value subnormal = cast(code, DType::F32) * std::ldexp(1, 1 - format.bias - format.fraction_bits);
  Value size = where(code < (1 << format.fraction_bits), subnormal, bitcast(normal, DType::F32));
  if (format.specials == Nan || format.specials == InfinityAndNan)
    size = where(code > format.largest_code, not_a_number, size);
  if (format.specials == InfinityAndNan) size = where(equal(code, format.largest_code + 1), HUGE_VAL, size);
  if (format.specials == NanForMinusZero) size = where(equal(bytes, sign), not_a_number, size);
  return where(equal(bytes & sign, 0), size, -size);
}

/// The code nearest to a number that is not negative, as if the exponent had no upper limit.
Value nearest_code(Value size, const Format& format) {
  const Wide wide = Wide::of(size.dtype());
  const int dropped = wide.fraction_bits - format.fraction_bits;
  const Value bits = bitcast(size, wide.bits);
  const Value to_even = bits + ((std::int64_t{1} << (dropped - 1)) - 1) + ((bits >> dropped) & 1);
  const Value normal = (to_even >> dropped) - ((wide.bias - format.bias) << format.fraction_bits);
  const Value subnormal = round(size * std::ldexp(1, format.bias - 1 + format.fraction_bits));
  return cast(where(size < std::ldexp(1, 1 - format.bias), cast(subnormal, wide.bits), normal), DType::I32);
}

Value encode(Value x, DType dtype, const Format& format, bool saturates) {
  using enum Format::Specials;
  const int sign = top_bit_of(dtype);
  const int limit = format.largest_code + (saturates || format.specials == None ? 0 : 1);
  const Value code = minimum(nearest_code(abs(x), format), limit);
  const Value minus = cast(bitcast(x, Wide::of(x.dtype()).bits) < 0, DType::I32) * sign;
  if (format.specials == NanForMinusZero)
    return from_bytes(where(is_nan(x), sign, where(equal(code, 0), code, code | minus)), dtype);
  // A format without NaN takes a zero of the other sign for it, as ONNX's reference does.
  const Value for_nan = format.specials == None ? minus ^ sign : minus | (sign - 1);
  return from_bytes(where(is_nan(x), for_nan, code | minus), dtype);
}

// float8_e8m0fnu is the exponent of a float32, and nothing else.
constexpr int exponent_of_nan = 255;
constexpr double least_power = 0x1p-127;
constexpr double greatest_power = 0x1p127;

Value decode_exponent(Value x) {
  const Value bytes = bytes_of(x);
  const Value power = bitcast(bytes << Wide::of(DType::F32).fraction_bits, DType::F32);
  return where(equal(bytes, 0), least_power, where(equal(bytes, exponent_of_nan), not_a_number, power));
}

Value encode_exponent(Value x, Narrowing narrowing) {
  const Wide wide = Wide::of(DType::F64);  // In which the least power is a normal number.
  const std::int64_t one = std::int64_t{1} << wide.fraction_bits;
  const std::int64_t nudge = narrowing.exponent == Narrowing::Exponent::Up        ? one - 1
                             : narrowing.exponent == Narrowing::Exponent::Nearest ? one / 2
                                                                                  : 0;
  const Value size = abs(cast(x, DType::F64));
  const Value held = clip(size, least_power, greatest_power);
  const Value exponent = ((bitcast(held, wide.bits) + nudge) >> wide.fraction_bits) - wide.bias;
  const Value is_lost = narrowing.saturates ? is_nan(size) : ~equal(held, size);
  return from_bytes(where(is_lost, exponent_of_nan, exponent + Wide::of(DType::F32).bias), DType::F8E8M0);
}

}  // namespace

bool is_small(DType dtype) { return is_opaque(dtype) && is_tensor(dtype) && dtype != DType::String; }
bool is_small_float(DType dtype) { return format_of(dtype) || dtype == DType::F8E8M0; }

Value expanded(Value x) {
  const DType dtype = x.dtype();
  if (!is_small(dtype)) return x;
  if (dtype == DType::F8E8M0) return decode_exponent(x);
  if (const auto format = format_of(dtype)) return decode(x, *format);
  const int unused = 8 - bits_of(dtype);
  return (bitcast(x, is_small_signed(dtype) ? DType::I8 : DType::U8) << unused) >> unused;
}

Value converted(Value x, DType dtype, Narrowing narrowing) {
  if (x.dtype() == dtype) return x;
  x = expanded(x);
  if (!is_small(dtype)) return cast(x, dtype);
  if (dtype == DType::F8E8M0) return encode_exponent(x, narrowing);
  if (const auto format = format_of(dtype)) return encode(as_floats(x), dtype, *format, narrowing.saturates);
  Value whole = cast(x, DType::I32);
  // The standard leaves a float out of range undefined, and its reference gives 0.
  if (is_float(x.dtype())) whole = where(equal(saturated(whole, dtype), whole), whole, 0);
  return from_bytes(whole & ((2 * top_bit_of(dtype)) - 1), dtype);
}

Value saturated(Value x, DType dtype) {
  if (!is_small(dtype)) return x;
  const int top = top_bit_of(dtype);
  return is_small_signed(dtype) ? clip(x, -top, top - 1) : clip(x, 0, (2 * top) - 1);
}

}  // namespace rabbet::ops
