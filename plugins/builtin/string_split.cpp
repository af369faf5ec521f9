// StringSplit, in two steps: one counts the parts, and so learns how wide the other's result is.

#include "operators.hpp"
#include "strings.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;

class Splitter {
 public:
  explicit Splitter(const NodeContext& context)
      : delimiter_(context.attribute<std::string>("delimiter", "")),
        most_cuts_(context.attribute<std::int64_t>("maxsplit", -1)) {}

  std::vector<std::string_view> operator()(std::string_view text) const {
    const bool at_spaces = delimiter_.empty();
    if (at_spaces) text = text.substr(0, text.find_last_not_of(spaces) + 1);
    if (at_spaces && text.empty()) return {};
    std::vector<std::string_view> parts;
    while (true) {
      if (at_spaces) text.remove_prefix(text.find_first_not_of(spaces));
      const std::size_t cut = at_spaces ? text.find_first_of(spaces) : text.find(delimiter_);
      if (cut == std::string_view::npos || std::ssize(parts) == most_cuts_) break;
      parts.push_back(text.substr(0, cut));
      text.remove_prefix(cut + delimiter_.size());
    }
    parts.push_back(text);
    return parts;
  }

 private:
  static constexpr std::string_view spaces = " \t\n\v\f\r";

  std::string delimiter_;
  std::int64_t most_cuts_;
};

void counts_shape(const ShapeContext& context) {
  context.set_output(0, RABBET_I64, shape_of_strings(context, 0));
  context.set_output(1, RABBET_I64, {});
}

void count(const KernelContext& context) {
  const Splitter split(context);
  auto* counts = context.write<std::int64_t>(0);
  std::int64_t width = 0;
  for (const std::string_view text : read_strings(context, 0))
    width = std::max(width, *counts++ = std::ssize(split(text)));
  *context.write<std::int64_t>(1) = width;
}

void parts_shape(const ShapeContext& context) {
  const std::vector<Size> width = context.input(1).values;
  context.require(width.size() == 1, "expected one width");
  Shape shape = shape_of_strings(context, 0);
  shape.push_back(width.front());
  context.set_output(0, RABBET_UTF8, shape);
}

void cut(const KernelContext& context) {
  const Splitter split(context);
  auto* next = context.write<const char*>(0);
  for (const std::string_view text : read_strings(context, 0)) {
    std::vector<std::string_view> parts = split(text);
    parts.resize(context.output(0).shape().back(), "");
    next = std::ranges::transform(parts, next, [&](std::string_view part) { return context.keep(part); }).out;
  }
}

constexpr std::array counts_and_width{port("Z"), port("width")};
constexpr std::array with_width{port("X"), port("width", RABBET_NEEDED)};
constexpr std::array attributes{"delimiter", "maxsplit"};

}  // namespace

constexpr RabbetOperator string_split_counts =
    on_one_block<counts_shape, count>("rabbet.StringSplitCounts", only_x, counts_and_width, attributes);
constexpr RabbetOperator string_split_parts =
    on_one_block<parts_shape, cut>("rabbet.StringSplitParts", with_width, only_y, attributes);

}  // namespace rabbet::builtin
