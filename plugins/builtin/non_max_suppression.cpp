#include "operators.hpp"
#include "ordering.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;

enum Input : std::uint8_t { Boxes, Scores, MaxPerClass, IouThreshold, ScoreThreshold };
enum Encoding : std::uint8_t { Corners, CenterAndSize };

struct Extent {
  float length() const { return high - low; }
  Extent operator&(Extent other) const { return {std::max(low, other.low), std::min(high, other.high)}; }

  float low, high;
};

struct Box {
  float area() const { return x.length() * y.length(); }

  Extent x, y;
};

template <Encoding How>
Box decode(const float* box) {
  const auto extent = [&](int axis) -> Extent {
    const float a = box[axis];
    const float b = box[axis + 2];
    return How == Corners ? Extent{std::min(a, b), std::max(a, b)} : Extent{a - b / 2, a + b / 2};
  };
  return {extent(0), extent(1)};
}

bool overlap_beyond(float threshold, const Box& a, const Box& b) {
  const Box common{a.x & b.x, a.y & b.y};
  if (common.x.length() <= 0 || common.y.length() <= 0) return false;
  return common.area() / (a.area() + b.area() - common.area()) > threshold;
}

void shape(const ShapeContext& context) {
  const SymbolicInput boxes = context.input(Boxes);
  const SymbolicInput scores = context.input(Scores);
  context.require(boxes.dtype == RABBET_F32 && scores.dtype == RABBET_F32,
                  "expected float32 boxes and scores");
  context.require(boxes.shape.size() == 3 && scores.shape.size() == 3 &&
                      context.expect(equal(boxes.shape[0], scores.shape[0])) &&
                      context.expect(equal(boxes.shape[1], scores.shape[2])) &&
                      context.expect(equal(boxes.shape[2], 4)),
                  "expected boxes [batches, n, 4] and scores [batches, classes, n], not ", boxes.shape,
                  " and ", scores.shape);
  for (const Input index : {IouThreshold, ScoreThreshold}) {
    if (context.input_instances(index) == 0) continue;
    const SymbolicInput threshold = context.input(index);
    context.require(
        threshold.dtype == RABBET_F32 && context.expect(equal(context.product(threshold.shape), 1)),
        "expected one float32 as a threshold");
  }

  Size per_class = context.constant(0);
  if (context.input_instances(MaxPerClass) == 1) {
    const SymbolicInput most = context.input(MaxPerClass);
    context.require(most.dtype == RABBET_I64 && most.values.size() == 1,
                    "expected one int64 as max_output_boxes_per_class");
    per_class = min(max(most.values[0], 0), boxes.shape[1]);
  }
  context.set_output(0, RABBET_I64, {scores.shape[0] * scores.shape[1] * per_class, context.constant(3)});
  context.count_axis(0, 0);
}

/// One block, since where a class's results start depends on all the classes before it.
void tile(const TilingContext& context) {
  const auto encoding = context.attribute<std::int64_t>("center_point_box", Corners);
  if (encoding != Corners && encoding != CenterAndSize)
    fail(RABBET_INVALID_MODEL, "expected 0 or 1 as 'center_point_box', not ", encoding);
  const std::int64_t count = AroundAxis::of(context.input(Boxes).shape(), 1).length;
  context.set_key(encoding);
  context.add_workspace<Key>(count);
  context.add_workspace<std::int64_t>(count);
  context.add_workspace<Box>(count);
}

template <class T>
std::optional<T> scalar(const KernelContext& context, Input index) {
  return context.input_instances(index) == 1 ? std::optional(*context.read<T>(index)) : std::nullopt;
}

template <Encoding How>
void run(const KernelContext& context) {
  const auto [batches, classes, count] = AroundAxis::of(context.input(Scores).shape(), 1);
  const std::int64_t most = scalar<std::int64_t>(context, MaxPerClass).value_or(0);
  const std::optional<float> least_score = scalar<float>(context, ScoreThreshold);
  const float most_overlap = scalar<float>(context, IouThreshold).value_or(0);
  if (most_overlap < 0 || most_overlap > 1)
    fail(RABBET_INVALID_INPUT, "expected an iou_threshold from 0 to 1, not ", most_overlap);

  const std::span keys(context.workspace<Key>(0), count);
  auto* const heap = context.workspace<std::int64_t>(1);
  auto* const kept = context.workspace<Box>(2);
  const auto is_worse = [before = LargestFirst{keys.data()}](std::int64_t a, std::int64_t b) {
    return before(b, a);
  };
  auto* const first_result = context.write<std::array<std::int64_t, 3>>(0);
  auto* result = first_result;

  for (std::int64_t row = 0; row < batches * classes; ++row) {
    const float* boxes = context.read<float>(Boxes) + row / classes * count * 4;
    const float* scores = context.read<float>(Scores) + row * count;
    std::int64_t* heap_end = heap;
    for (std::int64_t i = 0; i < count; ++i) {
      if (!least_score || scores[i] > *least_score) *heap_end++ = i;
    }
    if (heap_end == heap) continue;
    Ordering::of(RABBET_F32).read_keys(scores, 0, 1, keys);
    std::make_heap(heap, heap_end, is_worse);

    for (Box* kept_end = kept; heap_end != heap && kept_end - kept < most;
         std::pop_heap(heap, heap_end--, is_worse)) {
      const Box box = decode<How>(boxes + *heap * 4);
      if (std::any_of(kept, kept_end,
                      [&](const Box& better) { return overlap_beyond(most_overlap, box, better); }))
        continue;
      *kept_end++ = box;
      *result++ = {row / classes, row % classes, *heap};
    }
  }
  context.set_count(result - first_result);
}

constexpr std::array inputs{port("boxes"), port("scores"),
                            port("max_output_boxes_per_class", RABBET_OPTIONAL | RABBET_NEEDED),
                            port("iou_threshold", RABBET_OPTIONAL), port("score_threshold", RABBET_OPTIONAL)};
constexpr std::array outputs{port("selected_indices")};
constexpr std::array attributes{"center_point_box"};
constexpr std::array kernels{kernel<run<Corners>>(Corners), kernel<run<CenterAndSize>>(CenterAndSize)};

}  // namespace

constexpr RabbetOperator non_max_suppression = define({.name = "NonMaxSuppression",
                                                       .inputs = inputs,
                                                       .outputs = outputs,
                                                       .attributes = attributes,
                                                       .shape = phase<shape>,
                                                       .tile = phase<tile>,
                                                       .kernels = kernels});

}  // namespace rabbet::builtin
