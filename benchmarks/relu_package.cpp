// The library that packages.cpp looks up and calls.

#include <array>

#include "rabbet/plugin.hpp"

namespace {

using namespace rabbet::plugin;

void shape(const ShapeContext& context) { context.set_output(0, RABBET_F32, context.input(0).shape); }
void tile(const TilingContext& context) { context.append_data(context.input(0).element_count()); }

void run(const KernelContext& context) {
  const auto* x = context.read<float>(0);
  std::transform(x, x + context.data<std::int64_t>(), context.write<float>(0),
                 [](float value) { return std::max(value, 0.0F); });
}

constexpr std::array ports{port("x")};
constexpr std::array kernels{kernel<run>()};
constexpr RabbetOperator relu = define({.name = "Relu",
                                        .inputs = ports,
                                        .outputs = ports,
                                        .shape = phase<shape>,
                                        .tile = phase<tile>,
                                        .kernels = kernels});

}  // namespace

RABBET_PACKAGE(RABBET_SERVES("Relu", 1), &relu);

// NOLINTBEGIN(readability-identifier-naming): CANN's names, which are only looked up.
extern "C" [[gnu::visibility("default")]] void aclnnFlashAttentionScoreGetWorkspaceSize() {}
extern "C" [[gnu::visibility("default")]] void aclnnFlashAttentionScore() {}
// NOLINTEND(readability-identifier-naming)
