#include "ordering.hpp"

namespace rabbet::builtin {
namespace {

constexpr Key middle = Key{1} << 63;

template <class Integer>
Key key_of_integer(Integer value) {
  return std::is_signed_v<Integer> ? static_cast<Key>(value) + middle : static_cast<Key>(value);
}

/// A float is a sign and a magnitude, and every magnitude above infinity's is a NaN.
template <class Bits, Bits Infinity>
Key key_of_float(Bits bits) {
  const Key magnitude = bits & (static_cast<Bits>(-1) >> 1);
  const Key sign = -Key{magnitude != bits};  // All ones if negative: signs are too random to branch on.
  return magnitude > Infinity ? ~Key{0} : middle + ((magnitude ^ sign) - sign);
}

template <class Stored, Key (*KeyOf)(Stored)>
void read_keys(const void* elements, std::int64_t first, std::int64_t stride, std::span<Key> keys) {
  for (std::int64_t i = 0; i < std::ssize(keys); ++i) {
    Stored element;
    std::memcpy(&element, static_cast<const char*>(elements) + (first + i * stride) * sizeof element,
                sizeof element);
    keys[i] = KeyOf(element);
  }
}

template <class Stored, Key (*KeyOf)(Stored) = key_of_integer<Stored>>
Ordering ordering() {
  return {sizeof(Stored), read_keys<Stored, KeyOf>};
}

template <class Bits, Bits Infinity>
Ordering float_ordering() {
  return ordering<Bits, key_of_float<Bits, Infinity>>();
}

}  // namespace

Ordering Ordering::of(RabbetDType dtype) {
  switch (dtype) {
    case RABBET_BOOL:
    case RABBET_U8: return ordering<std::uint8_t>();
    case RABBET_U16: return ordering<std::uint16_t>();
    case RABBET_U32: return ordering<std::uint32_t>();
    case RABBET_U64: return ordering<std::uint64_t>();
    case RABBET_I8: return ordering<std::int8_t>();
    case RABBET_I16: return ordering<std::int16_t>();
    case RABBET_I32: return ordering<std::int32_t>();
    case RABBET_I64: return ordering<std::int64_t>();
    case RABBET_F16: return float_ordering<std::uint16_t, 0x7c00>();
    case RABBET_BF16: return float_ordering<std::uint16_t, 0x7f80>();
    case RABBET_F32: return float_ordering<std::uint32_t, 0x7f80'0000>();
    case RABBET_F64: return float_ordering<std::uint64_t, 0x7ff0'0000'0000'0000>();
    default: plugin::fail(RABBET_UNSUPPORTED, "the element type ", dtype);
  }
}

std::size_t checked_axis(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank)
    plugin::fail(RABBET_INVALID_INPUT, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

}  // namespace rabbet::builtin
