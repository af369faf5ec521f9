// Operators that take strings one by one, or in pairs.

#include <re2/re2.h>

#include "operators.hpp"
#include "strings.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;

template <RabbetDType Result>
void broadcast_shape(const ShapeContext& context) {
  const Shape x = shape_of_strings(context, 0);
  const Shape y = shape_of_strings(context, 1);
  Shape shape = x.size() < y.size() ? y : x;
  for (std::size_t back = 1; back <= std::min(x.size(), y.size()); ++back) {
    const Size a = x[x.size() - back];
    const Size b = y[y.size() - back];
    context.require(equal(a, b) || equal(a, 1) || equal(b, 1), "cannot broadcast ", x, " with ", y);
    shape[shape.size() - back] = max(a, b) * min(min(a, b), 1);
  }
  context.set_output(0, Result, shape);
}

/// Which element of an input is broadcast to this one of the result.
std::int64_t source_of(std::int64_t position, std::span<const std::int64_t> result,
                       std::span<const std::int64_t> input) {
  std::int64_t source = 0;
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= input.size(); ++back) {
    const std::int64_t size = input[input.size() - back];
    source += position % size * stride;
    stride *= size;
    position /= result[result.size() - back];
  }
  return source;
}

template <class Result>
void for_each_pair(const KernelContext& context, const auto& combine) {
  const std::array texts{read_strings(context, 0), read_strings(context, 1)};
  const std::array shapes{context.input(0).shape(), context.input(1).shape()};
  const Argument result = context.output(0);
  const std::span elements(context.write<Result>(0), result.element_count());
  for (std::int64_t i = 0; i < std::ssize(elements); ++i) {
    const auto operand = [&](int input) { return texts[input][source_of(i, result.shape(), shapes[input])]; };
    elements[i] = combine(operand(0), operand(1));
  }
}

void compare(const KernelContext& context) { for_each_pair<bool>(context, std::equal_to()); }

void concatenate(const KernelContext& context) {
  for_each_pair<const char*>(context, [&](std::string_view a, std::string_view b) {
    return context.keep(std::string(a).append(b));
  });
}

RE2 pattern_of(const NodeContext& context) { return {context.attribute<std::string>("pattern"), RE2::Quiet}; }

void match_shape(const ShapeContext& context) {
  if (const RE2 pattern = pattern_of(context); !pattern.ok())
    fail(RABBET_INVALID_MODEL, "the pattern is no regular expression: ", pattern.error());
  context.set_output(0, RABBET_BOOL, shape_of_strings(context, 0));
}

void match(const KernelContext& context) {
  const RE2 pattern = pattern_of(context);
  std::ranges::transform(read_strings(context, 0), context.write<bool>(0),
                         [&](std::string_view text) { return RE2::FullMatch(text, pattern); });
}

constexpr std::array pair{port("X"), port("Y")};
constexpr std::array result{port("Z")};
constexpr std::array match_attributes{"pattern"};

}  // namespace

constexpr RabbetOperator string_equal =
    on_one_block<broadcast_shape<RABBET_BOOL>, compare>("rabbet.StringEqual", pair, result);
constexpr RabbetOperator string_concat =
    on_one_block<broadcast_shape<RABBET_UTF8>, concatenate>("StringConcat", pair, result);
constexpr RabbetOperator regex_full_match =
    on_one_block<match_shape, match>("RegexFullMatch", only_x, only_y, match_attributes);

}  // namespace rabbet::builtin
