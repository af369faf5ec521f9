#include "cli/made_up.hpp"

#include <bit>
#include <random>
#include <ranges>

#include "base/error.hpp"
#include "base/tensor.hpp"
#include "base/text.hpp"

namespace rabbet::cli {
namespace {

std::uint16_t nearest_bfloat16(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return static_cast<std::uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

/// Takes each element from `next`, which is handed a zero of the type that it is to return.
Tensor generate(DType dtype, const Dims& shape, auto next) {
  Tensor tensor = Tensor::allocate(dtype, shape);
  const auto fill = [&](auto zero, auto store) {
    std::ranges::generate(tensor.elements<decltype(store(zero))>(), [&] { return store(next(zero)); });
  };
  const auto same = [](auto number) { return number; };
  switch (dtype) {
    case DType::F64: fill(0.0, same); break;
    case DType::F32: fill(0.0F, same); break;
    case DType::F16: fill(0.0F, [](float x) { return static_cast<_Float16>(x); }); break;
    case DType::BF16: fill(0.0F, nearest_bfloat16); break;
    case DType::I64: fill(std::int64_t{}, same); break;
    case DType::U64: fill(std::uint64_t{}, same); break;
    case DType::I32: fill(std::int32_t{}, same); break;
    case DType::U32: fill(std::uint32_t{}, same); break;
    case DType::I16: fill(std::int16_t{}, same); break;
    case DType::U16: fill(std::uint16_t{}, same); break;
    case DType::I8: fill(std::int8_t{}, same); break;
    case DType::U8: fill(std::uint8_t{}, same); break;
    case DType::Bool: fill(std::uint8_t{}, [](std::uint8_t x) { return x != 0; }); break;
    default: unsupported("{} on the command line", name_of(dtype));
  }
  return tensor;
}

}  // namespace

Tensor made_up(DType dtype, const Dims& shape, std::size_t seed) {
  if (dtype == DType::String) return filled(dtype, shape, "text");
  std::mt19937_64 generator(seed);
  return generate(dtype, shape, [&]<class T>(T) -> T {
    return std::is_integral_v<T> ? 1 : std::uniform_real_distribution<float>()(generator);
  });
}

Tensor filled(DType dtype, const Dims& shape, std::string_view numbers) {
  std::vector<std::string_view> words;
  for (const auto word : std::views::split(numbers, ',')) words.emplace_back(word.begin(), word.end());
  const std::int64_t count = Tensor::borrow(dtype, shape, nullptr).element_count();
  if (words.size() != 1 && std::ssize(words) != count) {
    invalid_input("expected one value, or one for each element of {}, got {}", to_string(shape),
                  words.size());
  }
  if (dtype == DType::String)
    return Tensor::strings(shape, words.size() == 1 ? std::vector(count, words[0]) : words);
  std::size_t position = 0;
  return generate(dtype, shape, [&]<class T>(T) {
    const std::string_view word = words[position++ % words.size()];
    const std::optional<T> number = parse_number<T>(word);
    if (!number) invalid_input("expected a number that {} holds, got '{}'", name_of(dtype), word);
    return *number;
  });
}

}  // namespace rabbet::cli
