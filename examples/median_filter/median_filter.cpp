// An operator package: com.example.MedianFilter slides a window along the last axis, and takes its median.

#include <array>
#include <cmath>

#include "rabbet/plugin.hpp"

namespace {

using namespace rabbet::plugin;

enum Key : std::uint8_t { OfThree, OfMany };

struct CompileInfo {
  std::int64_t reads_per_block;  ///< Less work than this is not worth a thread.
};

struct Tiling {
  std::int64_t results;
  std::int64_t results_per_row;
  std::int64_t window;
};

std::int64_t window_of(const NodeContext& node) {
  const auto window = node.attribute<std::int64_t>("window", 3);
  if (window < 1 || window % 2 == 0) fail(RABBET_INVALID_MODEL, "expected an odd window, not ", window);
  return window;
}

void shape(const ShapeContext& context) {
  SymbolicInput x = context.input(0);
  const std::int64_t window = window_of(context);
  context.require(x.dtype == RABBET_F32 && !x.shape.empty(), "expected float32 with at least one axis");
  context.require(x.shape.back() >= window, "a window of ", window, " does not fit in the shape ", x.shape);
  x.shape.back() = x.shape.back() - (window - 1);
  context.set_output(0, x.dtype, x.shape);
}

void parse(const ParseContext& context) {
  CompileInfo info{};
  if (!(std::istringstream(std::string(context.text())) >> info.reads_per_block) || info.reads_per_block < 1)
    fail(RABBET_INVALID_INPUT, "expected the reads per block, not '", context.text(), "'");
  context.set_compile_info(info);
}

void tile(const TilingContext& context) {
  const Argument y = context.output(0);
  context.require(!y.shape().empty(), "expected at least one axis");
  const Tiling tiling{y.element_count(), y.shape().back(), window_of(context)};
  const std::int64_t worthwhile =
      1 + tiling.results * tiling.window / context.compile_info<CompileInfo>().reads_per_block;
  const std::int64_t blocks = std::min(worthwhile, context.platform().cores);
  context.set_key(tiling.window == 3 ? OfThree : OfMany);
  context.set_block_count(blocks);
  context.append_data(tiling);
  if (tiling.window != 3) context.add_workspace<float>(blocks * tiling.window);
}

/// NaN counts as the largest, since sorting needs an order of all values.
bool is_less(float a, float b) { return std::isnan(b) ? !std::isnan(a) : a < b; }

void filter(const KernelContext& context, const auto& median_at) {
  const auto [results, results_per_row, window] = context.data<Tiling>();
  const auto* x = context.read<float>(0);
  auto* y = context.write<float>(0);
  const auto [begin, end] = context.share_of(results);
  for (std::int64_t i = begin; i < end; ++i) y[i] = median_at(x + i + i / results_per_row * (window - 1));
}

void run_of_three(const KernelContext& context) {
  filter(context, [](const float* x) {
    const auto [low, high] = std::minmax(x[0], x[1], is_less);
    return std::clamp(x[2], low, high, is_less);
  });
}

/// Selects in a copy of the window, for which each block has its own part of the workspace.
void run_of_many(const KernelContext& context) {
  const std::int64_t window = context.data<Tiling>().window;
  float* copy = context.workspace<float>() + context.block() * window;
  filter(context, [&](const float* x) {
    std::nth_element(copy, copy + window / 2, std::copy_n(x, window, copy), is_less);
    return copy[window / 2];
  });
}

constexpr std::array inputs{port("x")};
constexpr std::array outputs{port("y")};
constexpr std::array attributes{"window"};
constexpr std::array kernels{kernel<run_of_three>(OfThree), kernel<run_of_many>(OfMany)};

constexpr RabbetOperator median_filter = define({.name = "com.example.MedianFilter",
                                                 .inputs = inputs,
                                                 .outputs = outputs,
                                                 .attributes = attributes,
                                                 .shape = phase<shape>,
                                                 .parse = phase<parse>,
                                                 .compile_text = "8192",
                                                 .tile = phase<tile>,
                                                 .kernels = kernels});

}  // namespace

RABBET_PACKAGE(RABBET_SERVES("com.example.MedianFilter", 1), &median_filter);
