// What a package costs: a repeated look-up, and a steady call of Relu on 16 floats, generated or packaged.

#include <benchmark/benchmark.h>

#include <cstdlib>

#include "jit/engine.hpp"
#include "jit/single_operator.hpp"
#include "ops/registry.hpp"
#include "packages/registry.hpp"
#include "rabbet/aclnn.hpp"

namespace rabbet {
namespace {

template <class Resolver>
void look_up(benchmark::State& state, const char* variable, std::string_view name) {
  setenv(variable, RELU_PACKAGE, 1);
  const Resolver resolver;
  if (resolver.find(name) == nullptr) state.SkipWithError("the operator is not found");
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(resolver.find(name));
}

void steady_call(benchmark::State& state, const char* packages) {
  setenv("RABBET_CUSTOM_OPP_PATH", packages, 1);
  jit::Engine engine(jit::model_of(ops::node_for("Relu"), {true}, 1),
                     {.threads = 1, .cache_dir = "", .specialize = false});
  const std::array<float, 16> zeros{};
  const std::array inputs{Tensor::borrow(DType::F32, {zeros.size()}, zeros.data())};
  engine.run(inputs);
  state.SetLabel(engine.explain().slices.front().variants.front().kernels.front().kind);
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(engine.run(inputs));
}

}  // namespace
}  // namespace rabbet

int main(int count, char** words) {
  using benchmark::RegisterBenchmark;
  using namespace rabbet;
  benchmark::Initialize(&count, words);
  RegisterBenchmark("look_up/package", look_up<packages::Registry>, "RABBET_CUSTOM_OPP_PATH", "Relu");
  RegisterBenchmark("look_up/aclnn", look_up<AclnnResolver>, "ASCEND_CUSTOM_OPP_PATH",
                    "aclnnFlashAttentionScore");
  RegisterBenchmark("call/generated", steady_call, "");
  RegisterBenchmark("call/packaged", steady_call, RELU_PACKAGE);
  benchmark::RunSpecifiedBenchmarks();
}
