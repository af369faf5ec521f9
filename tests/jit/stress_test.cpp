// Many threads in one model, through compiles, evictions, specialisations and cache writes. `./dev tsan` runs
// it under ThreadSanitizer.

#include <gtest/gtest.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "base/algorithm.hpp"
#include "jit/background.hpp"
#include "jit/engine.hpp"

namespace rabbet::jit {
namespace {

constexpr std::int64_t width = 64;

float weight_at(std::int64_t position) { return static_cast<float>(position * 7 % 9 - 4); }

/// y = x w, and `hits` is where y is not zero. That makes two slices, each with a variant for every rank of
/// x.
graph::Model make_model() {
  const Tensor w = Tensor::allocate(DType::F32, {width, width});
  for (std::int64_t i = 0; i < width * width; ++i) w.elements<float>()[i] = weight_at(i);
  const std::vector<graph::Node> nodes{
      {.id = 0, .op_type = "MatMul", .opset = 21, .inputs = {0, 1}, .outputs = {2}},
      {.id = 1, .op_type = "NonZero", .opset = 21, .inputs = {2}, .outputs = {3}},
  };
  return {.main = {.inputs = {0}, .outputs = {2, 3}, .nodes = nodes},
          .values = {{{"x", DType::F32}}, {{"w"}, w}, {{"y"}}, {{"hits"}}},
          .node_count = 2};
}

/// Each row of x picks one row of w, or none.
void call_and_check(Engine& engine, int rank, std::int64_t rows, bool pins, std::mt19937& random) {
  Dims shape;
  for (int axis = 2; axis < rank; ++axis) shape.push_back(1);
  shape.push_back(rows);
  shape.push_back(width);
  std::vector<float> x(rows * width);
  std::vector<float> expected(rows * width);
  for (std::int64_t row = 0; row < rows; row += 2) {
    const auto picked = static_cast<std::int64_t>(random() % width);
    x[row * width + picked] = 1;
    for (std::int64_t i = 0; i < width; ++i) expected[row * width + i] = weight_at(picked * width + i);
  }
  const std::vector<Tensor> outputs =
      engine.run(std::array{Tensor::borrow(DType::F32, shape, x.data())}, pins);
  EXPECT_TRUE(std::ranges::equal(outputs[0].elements<float>(), expected));
  EXPECT_EQ(outputs[1].shape, (Dims{rank, std::ssize(expected) - std::ranges::count(expected, 0)}));
}

void call_many(Engine& engine, int seed) {
  std::mt19937 random(seed);
  for (int call = 0; call < 150; ++call) {
    const bool is_rare = random() % 16 == 0;
    const auto rank = static_cast<int>(is_rare ? 2 + random() % 4 : 2);
    const auto rows = static_cast<std::int64_t>(is_rare ? random() % 1000 : 5);
    call_and_check(engine, rank, rows, /*pins=*/call % 50 == seed, random);
    if (call % 50 != seed + 10) continue;
    EXPECT_FALSE(engine.explain().slices.empty());
    EXPECT_GT(engine.stats().variants, 0);
    engine.unpin_all();
  }
}

void stress(const std::filesystem::path& cache) {
  Engine engine(make_model(), {.threads = 2, .cache_dir = cache, .max_variants = 3});
  std::vector<std::jthread> callers(8);
  for (const int seed : count_to(callers.size()))
    callers[seed] = std::jthread(call_many, std::ref(engine), seed);
  callers.clear();
  background::drain();
  EXPECT_LE(engine.stats().variants, 3 * engine.stats().slices);
  EXPECT_GE(engine.stats().evictions, 5);
}

TEST(Stress, EightThreadsShareThreeVariants) { stress(""); }

TEST(Stress, EightThreadsShareThreeVariantsAndTheDiskCache) {
  const std::filesystem::path cache = testing::TempDir() + "rabbet-stress-" + std::to_string(getpid());
  stress(cache);
  EXPECT_GT(std::filesystem::remove_all(cache), 8);
}

}  // namespace
}  // namespace rabbet::jit
