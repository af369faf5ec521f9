#include "operators.hpp"
#include "ordering.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;

/// Fewer elements than this are not worth a thread.
constexpr std::int64_t elements_per_block = 8192;
/// A heap of the best so far wins where most elements do not enter it.
constexpr std::int64_t heap_ratio = 32;

enum Method : std::uint8_t { Heap, Partition };

struct Tiling {
  AroundAxis x;
  std::int64_t k;
  bool largest;
};

std::size_t axis_of(const NodeContext& node, std::int64_t rank) {
  return checked_axis(node.attribute<std::int64_t>("axis", -1), rank);
}

Size k_of(const ShapeContext& context) {
  if (context.opset() < 10) return context.constant(context.attribute<std::int64_t>("k"));
  context.require(context.input_instances(1) == 1, "the input 'K' is missing");
  const SymbolicInput k = context.input(1);
  context.require(k.dtype == RABBET_I64 && k.values.size() == 1, "expected one int64 as K");
  return k.values[0];
}

void shape(const ShapeContext& context) {
  SymbolicInput x = context.input(0);
  Size& length = x.shape[axis_of(context, std::ssize(x.shape))];
  const Size k = k_of(context);
  context.require(k >= 0 && k <= length, "cannot take the top ", k, " of ", length, " elements");
  length = k;
  context.set_output(0, x.dtype, x.shape);
  context.set_output(1, RABBET_I64, x.shape);
}

void tile(const TilingContext& context) {
  const Argument x = context.input(0);
  const std::size_t axis = axis_of(context, std::ssize(x.shape()));
  const Tiling tiling{AroundAxis::of(x.shape(), axis), AroundAxis::of(context.output(0).shape(), axis).length,
                      context.attribute<bool>("largest", true)};
  const std::int64_t rows = tiling.k == 0 ? 0 : tiling.x.outer * tiling.x.inner;
  const std::int64_t blocks =
      std::min({rows, context.platform().cores, 1 + x.element_count() / elements_per_block});
  context.set_key(tiling.k <= tiling.x.length / heap_ratio ? Heap : Partition);
  context.set_block_count(blocks);
  context.append_data(tiling);
  context.add_workspace<Key>(blocks * tiling.x.length);
  context.add_workspace<std::int64_t>(blocks * tiling.x.length);
}

/// The positions that may be among the first k. Each of k stretches has a key as large as the least of their
/// maxima, so a smaller one is out. No branch here depends on the keys.
std::span<std::int64_t> candidates(std::int64_t k, std::span<const Key> keys, std::span<std::int64_t> room) {
  const std::size_t stretch = keys.size() / k;
  Key bar = ~Key{0};
  for (std::int64_t i = 0; i < k; ++i)
    bar = std::min(bar, std::ranges::max(keys.subspan(i * stretch, stretch)));
  std::size_t count = 0;
  for (std::int64_t i = 0; i < std::ssize(keys); ++i) {
    room[count] = i;
    count += keys[i] >= bar ? 1 : 0;
  }
  return room.first(count);
}

template <Method How>
void sort_first(std::int64_t k, std::span<std::int64_t> order, LargestFirst before) {
  const auto end = order.begin() + k;
  if constexpr (How == Heap) {
    std::partial_sort(order.begin(), end, order.end(), before);
  } else {
    std::nth_element(order.begin(), end, order.end(), before);
    std::sort(order.begin(), end, before);
  }
}

/// The result is always sorted, which is one of the orders that sorted=0 allows.
template <Method How>
void run(const KernelContext& context) {
  const auto [x, k, largest] = context.data<Tiling>();
  const Ordering ordering = Ordering::of(context.input(0).dtype());
  const void* elements = context.read<void>(0);
  void* values = context.write<void>(0);
  auto* indices = context.write<std::int64_t>(1);
  const std::span keys(context.workspace<Key>(0) + context.block() * x.length, x.length);
  const std::span order(context.workspace<std::int64_t>(1) + context.block() * x.length, x.length);

  const auto [first_row, end_row] = context.share_of(x.outer * x.inner);
  for (std::int64_t row = first_row; row < end_row; ++row) {
    const auto offset = [outer = row / x.inner, at = row % x.inner, inner = x.inner](std::int64_t length,
                                                                                     std::int64_t i) {
      return (outer * length + i) * inner + at;
    };
    ordering.read_keys(elements, offset(x.length, 0), x.inner, keys);
    if (!largest) std::ranges::transform(keys, keys.begin(), std::bit_not());
    sort_first<How>(k, candidates(k, keys, order), {keys.data()});
    for (std::int64_t i = 0; i < k; ++i) {
      ordering.copy(values, offset(k, i), elements, offset(x.length, order[i]));
      indices[offset(k, i)] = order[i];
    }
  }
}

constexpr std::array inputs{port("X"), port("K", RABBET_OPTIONAL | RABBET_NEEDED)};
constexpr std::array outputs{port("Values"), port("Indices")};
constexpr std::array attributes{"axis", "k", "largest", "sorted"};
constexpr std::array kernels{kernel<run<Heap>>(Heap), kernel<run<Partition>>(Partition)};

}  // namespace

constexpr RabbetOperator top_k = define({.name = "TopK",
                                         .inputs = inputs,
                                         .outputs = outputs,
                                         .attributes = attributes,
                                         .shape = phase<shape>,
                                         .tile = phase<tile>,
                                         .kernels = kernels});

}  // namespace rabbet::builtin
