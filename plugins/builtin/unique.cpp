#include "operators.hpp"
#include "ordering.hpp"
#include "strings.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;

enum Output : std::uint8_t { Y, Indices, InverseIndices, Counts };

/// The items that are compared are the slices along the axis, or without one the elements.
struct Tiling {
  AroundAxis x;
  bool sorted;
};

/// The positions of equal items, in rising order.
struct Group {
  const std::int64_t* begin;
  const std::int64_t* end;
};

void shape(const ShapeContext& context) {
  const SymbolicInput x = context.input(0);
  const auto given = context.find<std::int64_t>("axis");
  const std::size_t axis = given ? checked_axis(*given, std::ssize(x.shape)) : 0;
  const Shape bound = given ? x.shape : Shape{context.product(x.shape)};
  context.set_output(Y, x.dtype, bound);
  context.count_axis(Y, axis);
  for (const Output output : {Indices, InverseIndices, Counts}) {
    context.set_output(output, RABBET_I64, {bound[axis]});
    if (output != InverseIndices) context.count_axis(output, 0);
  }
}

void tile(const TilingContext& context) {
  const Argument x = context.input(0);
  const auto axis = context.find<std::int64_t>("axis");
  const AroundAxis items = axis ? AroundAxis::of(x.shape(), checked_axis(*axis, std::ssize(x.shape())))
                                : AroundAxis{1, x.element_count(), 1};
  context.append_data(Tiling{items, context.attribute<bool>("sorted", true)});
  context.add_workspace<Key>(x.element_count());
  context.add_workspace<std::int64_t>(items.length);
  context.add_workspace<Group>(items.length);
}

/// For each string, how many of them are less, which is a uint64 that sorts as it does.
std::vector<std::uint64_t> ranks_of(const std::vector<std::string_view>& texts) {
  std::vector<std::string_view> sorted = texts;
  std::ranges::sort(sorted);
  std::vector<std::uint64_t> ranks(texts.size());
  std::ranges::transform(texts, ranks.begin(), [&](std::string_view text) {
    return std::ranges::lower_bound(sorted, text) - sorted.begin();
  });
  return ranks;
}

/// In the order of their items.
std::span<Group> group_equal_items(const KernelContext& context, const AroundAxis& x,
                                   const Ordering& ordering, const void* elements) {
  const std::int64_t width = x.outer * x.inner;
  const auto item = [keys = context.workspace<Key>(0), width](std::int64_t i) {
    return std::span(keys + i * width, width);
  };
  for (std::int64_t i = 0; i < x.length; ++i) {
    for (std::int64_t outer = 0; outer < x.outer; ++outer)
      ordering.read_keys(elements, (outer * x.length + i) * x.inner, 1,
                         item(i).subspan(outer * x.inner, x.inner));
  }

  const std::span order(context.workspace<std::int64_t>(1), x.length);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::int64_t a, std::int64_t b) {
    const auto [in_a, in_b] = std::ranges::mismatch(item(a), item(b));
    return in_a == item(a).end() ? a < b : *in_a < *in_b;
  });

  auto* const groups = context.workspace<Group>(2);
  std::size_t count = 0;
  for (const std::int64_t& position : order) {
    if (count == 0 || !std::ranges::equal(item(position), item(*groups[count - 1].begin)))
      groups[count++].begin = &position;
    groups[count - 1].end = &position + 1;
  }
  return {groups, count};
}

void run(const KernelContext& context) {
  const auto [x, sorted] = context.data<Tiling>();
  const bool holds_strings = context.input(0).dtype() == RABBET_UTF8;
  const Ordering ordering = Ordering::of(holds_strings ? RABBET_U64 : context.input(0).dtype());
  const void* elements = context.read<void>(0);
  const auto ranks = holds_strings ? ranks_of(read_strings(context, 0)) : std::vector<std::uint64_t>();
  const std::span<Group> groups =
      group_equal_items(context, x, ordering, holds_strings ? ranks.data() : elements);
  if (!sorted) std::ranges::sort(groups, {}, [](const Group& group) { return *group.begin; });

  const auto wanted = [&](Output output) {
    return context.output_instances(output) == 1 ? context.write<std::int64_t>(output) : nullptr;
  };
  std::int64_t* const indices = wanted(Indices);
  std::int64_t* const inverse = wanted(InverseIndices);
  std::int64_t* const counts = wanted(Counts);
  void* y = context.write<void>(Y);
  for (std::int64_t i = 0; i < std::ssize(groups); ++i) {
    const std::span<const std::int64_t> positions(groups[i].begin, groups[i].end);
    for (std::int64_t outer = 0; outer < x.outer; ++outer)
      ordering.copy(y, (outer * x.length + i) * x.inner, elements,
                    (outer * x.length + positions[0]) * x.inner, x.inner);
    if (indices != nullptr) indices[i] = positions[0];
    if (counts != nullptr) counts[i] = std::ssize(positions);
    if (inverse != nullptr)
      std::ranges::for_each(positions, [&](std::int64_t position) { inverse[position] = i; });
  }
  context.set_count(std::ssize(groups));
}

constexpr std::array inputs{port("X")};
constexpr std::array outputs{port("Y"), port("indices", RABBET_OPTIONAL),
                             port("inverse_indices", RABBET_OPTIONAL), port("counts", RABBET_OPTIONAL)};
constexpr std::array attributes{"axis", "sorted"};
constexpr std::array kernels{kernel<run>()};

}  // namespace

constexpr RabbetOperator unique = define({.name = "Unique",
                                          .inputs = inputs,
                                          .outputs = outputs,
                                          .attributes = attributes,
                                          .shape = phase<shape>,
                                          .tile = phase<tile>,
                                          .kernels = kernels});

}  // namespace rabbet::builtin
