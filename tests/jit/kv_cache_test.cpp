// What only a C++ caller sees of outputs that grow.

#include <gtest/gtest.h>

#include "jit/engine.hpp"
#include "rabbet/rabbet.hpp"

namespace rabbet {
namespace {

/// present = Concat(past, new), along axis 1.
graph::Model appending() {
  const graph::Node concat{.op_type = "Concat",
                           .opset = 21,
                           .inputs = {0, 1},
                           .outputs = {2},
                           .attributes = {{"axis", std::int64_t{1}}}};
  return {.main = {.inputs = {0, 1}, .outputs = {2}, .nodes = {concat}},
          .values = {{{"past"}}, {{"new"}}, {{"present"}}},
          .node_count = 1};
}

/// Each of them has the numbers from 0 in its first row, and their negatives in its second.
std::vector<Tensor> ten_steps(bool extend_in_place) {
  jit::Engine engine(appending(), {.cache_dir = "", .extend_in_place = extend_in_place});
  std::vector<Tensor> caches{Tensor::allocate(DType::I32, {2, 0})};
  for (int step = 0; step < 10; ++step) {
    const std::array fresh{step, -step};
    caches.push_back(
        engine.run(std::array{caches.back(), Tensor::borrow(DType::I32, {2, 1}, fresh.data())})[0]);
  }
  for (const Tensor& cache : caches) {
    for (int i = 0; i < cache.shape[1]; ++i) {
      EXPECT_EQ(static_cast<const int*>(cache.data)[i], i);
      EXPECT_EQ(static_cast<const int*>(cache.data)[cache.strides[0] + i], -i);
    }
  }
  return caches;
}

TEST(KvCache, OutputsAreDenseByDefault) {
  for (const Tensor& cache : ten_steps(Options().extend_in_place))
    EXPECT_TRUE(cache.is_dense() && !is_read_only(cache));
}

TEST(KvCache, ACacheGrowsInPlaceOnRequest) {
  const std::vector<Tensor> caches = ten_steps(true);
  EXPECT_EQ(caches[10].data, caches[9].data);
  EXPECT_TRUE(is_read_only(caches[10]));
  EXPECT_FALSE(is_read_only(caches[1]));
}

}  // namespace
}  // namespace rabbet
