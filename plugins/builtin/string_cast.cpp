// Cast and CastLike, from strings and to them.

#include <charconv>
#include <cmath>

#include "operators.hpp"
#include "strings.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;

/// As many as ONNX Runtime writes.
constexpr int significant_digits = 8;

/// Calls `visit` with an element of the dtype, and one of the type in which that is written and parsed.
void with_types(RabbetDType dtype, const auto& visit) {
  switch (dtype) {
    case RABBET_BOOL: return visit(bool{}, 0.0);
    case RABBET_I8: return visit(std::int8_t{}, std::int64_t{});
    case RABBET_I16: return visit(std::int16_t{}, std::int64_t{});
    case RABBET_I32: return visit(std::int32_t{}, std::int64_t{});
    case RABBET_I64: return visit(std::int64_t{}, std::int64_t{});
    case RABBET_U8: return visit(std::uint8_t{}, std::int64_t{});
    case RABBET_U16: return visit(std::uint16_t{}, std::int64_t{});
    case RABBET_U32: return visit(std::uint32_t{}, std::int64_t{});
    case RABBET_U64: return visit(std::uint64_t{}, std::uint64_t{});
    case RABBET_F16: return visit(_Float16{}, 0.0);
    case RABBET_F32: return visit(0.0F, 0.0);
    case RABBET_F64: return visit(0.0, 0.0);
    default: fail(RABBET_UNSUPPORTED, "a cast between strings and the element type ", dtype);
  }
}

std::string format(std::integral auto number) { return std::to_string(number); }

std::string format(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "INF" : "-INF";
  std::array<char, 32> text{};
  return {
      text.data(),
      std::to_chars(text.begin(), text.end(), number, std::chars_format::general, significant_digits).ptr};
}

template <class Number>
Number parse(std::string_view text) {
  std::string_view rest = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  if (rest.starts_with('+')) rest.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number);
  rest = {end, rest.end()};
  // An integer drops its fraction.
  if (std::is_integral_v<Number> && rest.starts_with('.'))
    rest.remove_prefix(std::min(rest.find_first_not_of("0123456789", 1), rest.size()));
  if (error != std::errc() || rest.find_first_not_of(' ') != std::string_view::npos)
    fail(RABBET_INVALID_INPUT, "'", text, "' is not a number of this dtype");
  return number;
}

void cast_shape(const ShapeContext& context) {
  context.set_output(0, static_cast<RabbetDType>(context.attribute<std::int64_t>("to")),
                     context.input(0).shape);
}

void cast_like_shape(const ShapeContext& context) {
  context.set_output(0, context.input(1).dtype, context.input(0).shape);
}

void run(const KernelContext& context) {
  const RabbetDType from = context.input(0).dtype();
  const RabbetDType to = context.output(0).dtype();
  const std::int64_t count = context.input(0).element_count();
  if (from == to) {
    std::copy_n(context.read<const char*>(0), count, context.write<const char*>(0));
  } else if (from == RABBET_UTF8) {
    with_types(to, [&]<class Element, class Number>(Element, Number) {
      std::ranges::transform(read_strings(context, 0), context.write<Element>(0),
                             [](std::string_view text) { return static_cast<Element>(parse<Number>(text)); });
    });
  } else {
    with_types(from, [&]<class Element, class Number>(Element, Number) {
      std::ranges::transform(
          std::span(context.read<Element>(0), count), context.write<const char*>(0),
          [&](Element element) { return context.keep(format(static_cast<Number>(element))); });
    });
  }
}

constexpr std::array with_example{port("input"), port("target_type")};
constexpr std::array attributes{"to", "saturate", "round_mode"};

}  // namespace

constexpr RabbetOperator string_cast =
    on_one_block<cast_shape, run>("rabbet.StringCast", only_x, only_y, attributes);
constexpr RabbetOperator string_cast_like = on_one_block<cast_like_shape, run>(
    "rabbet.StringCastLike", with_example, only_y, std::span(attributes).subspan(1));

}  // namespace rabbet::builtin
