#include "shape/guard.hpp"

#include <cstring>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"

namespace rabbet {

std::int64_t SymbolSource::read(const Tensor& tensor) const {
  if (kind == Kind::Size) return tensor.shape[position[0]];
  if (kind == Kind::Stride) return tensor.strides[position[0]];
  const std::int64_t offset =
      std::inner_product(position.begin(), position.end(), tensor.strides.begin(), std::int64_t{0});
  const std::int64_t size = size_of(tensor.dtype);
  std::int64_t value = 0;
  std::memcpy(&value, static_cast<const std::byte*>(tensor.data) + (offset * size), size);
  if (tensor.dtype == DType::Bool) return value != 0 ? 1 : 0;
  const std::int64_t unused_bits = 64 - (8 * size);
  return is_signed_integer(tensor.dtype) ? (value << unused_bits) >> unused_bits : value;
}

std::string SymbolSource::name(const std::string& input_name) const {
  if (position.empty()) return input_name;
  const std::string where = join(position, ", ", [](std::int64_t i) { return std::to_string(i); });
  if (kind == Kind::Element) return fmt::format("{}[{}]", input_name, where);
  return fmt::format("{}.{}[{}]", input_name, kind == Kind::Size ? "shape" : "strides", where);
}

}  // namespace rabbet
