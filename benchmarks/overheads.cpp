// What the JIT costs around a call. `./dev bench overheads` runs it, and reports beside the limits.
//
// usage: rabbet_overheads ADD_RELU.onnx MINILM.onnx [Google Benchmark's flags]

#include <benchmark/benchmark.h>

#include <chrono>
#include <iostream>

#include "jit/pipeline.hpp"
#include "onnx/reader.hpp"
#include "rabbet/rabbet.hpp"

namespace rabbet {
namespace {

using Inputs = std::vector<Tensor>;

const Options one_thread{.threads = 1, .cache_dir = ""};

/// The lengths of the query workload. They outnumber the launch lists that a call keeps, and every other one
/// does not.
constexpr int shortest_text = 4;
constexpr int longest_text = 32;

Inputs two_vectors() {
  static const std::array<float, 16> zeros{};
  return Inputs(2, Tensor::borrow(DType::F32, {zeros.size()}, zeros.data()));
}

Inputs text_of(std::int64_t length) {
  static const std::vector<std::int64_t> ones(longest_text, 1);
  return Inputs(3, Tensor::borrow(DType::I64, {1, length}, ones.data()));
}

void guard_check(benchmark::State& state, const char* file, const Inputs& inputs) {
  const jit::GraphIndex graph(onnx::read_file(file));
  const jit::Settings settings(one_thread);
  jit::WeightStore weights;
  const auto slice =
      jit::Compiler(graph, settings, weights).compile(graph.start_of(graph.model().main), {}, inputs);
  std::vector<std::int64_t> symbols;
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(slice->accepts(inputs, symbols));
}

void steady_call(benchmark::State& state, const char* file) {
  const Model model = Model::load(file, one_thread);
  const Inputs inputs = two_vectors();
  for (int call = 0; call < 100; ++call) model.run(inputs);
  model.wait();
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(model.run(inputs));
}

/// Calls each length twice: after another length, and after itself. The median pair is robust to noise that
/// is larger than the difference.
void changed_shape(benchmark::State& state, const char* file, int step) {
  Options generic = one_thread;
  generic.specialize = false;
  const Model model = Model::load(file, generic);
  const auto time_call = [&](const Inputs& inputs) {
    const auto start = std::chrono::steady_clock::now();
    model.run(inputs);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start);
  };
  model.run(text_of(longest_text));
  std::vector<double> ratios;
  for ([[maybe_unused]] auto _ : state) {
    const Inputs inputs =
        text_of(shortest_text + std::ssize(ratios) % ((longest_text - shortest_text) / step + 1) * step);
    const auto first = time_call(inputs);
    ratios.push_back(first / time_call(inputs));
  }
  std::ranges::sort(ratios);
  state.counters["added"] = ratios[ratios.size() / 2] - 1;
}

}  // namespace
}  // namespace rabbet

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  if (count != 3) {
    std::cerr << "usage: rabbet_overheads ADD_RELU.onnx MINILM.onnx\n";
    return 2;
  }
  using benchmark::RegisterBenchmark;
  RegisterBenchmark("guard/add_relu", rabbet::guard_check, words[1], rabbet::two_vectors());
  RegisterBenchmark("guard/minilm", rabbet::guard_check, words[2], rabbet::text_of(16));
  RegisterBenchmark("call/add_relu", rabbet::steady_call, words[1]);
  RegisterBenchmark("new_shape/minilm", rabbet::changed_shape, words[2], 1)->Iterations(435);
  RegisterBenchmark("recent_shape/minilm", rabbet::changed_shape, words[2], 2)->Iterations(435);
  benchmark::RunSpecifiedBenchmarks();
}
