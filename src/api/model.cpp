#include "api/errors.hpp"
#include "base/algorithm.hpp"
#include "jit/background.hpp"
#include "jit/engine.hpp"
#include "onnx/reader.hpp"
#include "rabbet/rabbet.hpp"

namespace rabbet {
namespace {

std::string names_of(const std::vector<TensorInfo>& infos) {
  return join(infos, ", ", [](const TensorInfo& info) { return fmt::format("'{}'", info.name); });
}

std::span<const Tensor> one_for_each_input(const jit::Engine& engine, std::span<const Tensor> tensors) {
  if (tensors.size() != engine.inputs().size()) {
    invalid_input("expected {} inputs ({}), got {}", engine.inputs().size(), names_of(engine.inputs()),
                  tensors.size());
  }
  return tensors;
}

}  // namespace

bool is_read_only(const Tensor& output) { return runtime::is_shared(output); }

Model::Model(std::unique_ptr<jit::Engine> engine) : engine_(std::move(engine)) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Model Model::load(const std::filesystem::path& file, const Options& options) {
  return translating_errors(
      [&] { return Model(std::make_unique<jit::Engine>(onnx::read_file(file), options)); });
}

Model Model::from_bytes(std::span<const std::byte> onnx, const Options& options) {
  return translating_errors(
      [&] { return Model(std::make_unique<jit::Engine>(onnx::read_bytes(onnx), options)); });
}

const std::vector<TensorInfo>& Model::inputs() const { return engine_->inputs(); }
const std::vector<TensorInfo>& Model::outputs() const { return engine_->outputs(); }
const std::map<std::string, std::string>& Model::metadata() const { return engine_->metadata(); }
const Options& Model::options() const { return engine_->options(); }
int Model::rank() const { return engine_->graph().packages().place().rank; }
int Model::rank_count() const { return engine_->graph().packages().place().count; }

std::variant<std::span<const std::byte>, std::filesystem::path> Model::source() const {
  const graph::Model& model = engine_->graph().model();
  if (model.sources.front().empty())
    unsupported("pickling {}, or asking for its source: it was not read from an ONNX file", model.label);
  jit::require_unchanged(model);
  if (model.sources.size() == 1) return model.sources.front();
  return model.files.front()->path();
}

std::vector<Tensor> Model::run(std::span<const Tensor> inputs) const {
  return translating_errors([&] { return engine_->run(one_for_each_input(*engine_, inputs)); });
}

NamedTensors Model::run(const NamedTensors& inputs) const {
  const std::vector<TensorInfo>& expected = this->inputs();
  for (const auto& [name, tensor] : inputs) {
    if (std::ranges::find(expected, name, &TensorInfo::name) != expected.end()) continue;
    invalid_input("the model has no input '{}': expected {}", name, names_of(expected));
  }
  std::vector<Tensor> results = run(map_to_vector(expected, [&](const TensorInfo& info) {
    const auto found = inputs.find(info.name);
    if (found == inputs.end() && info.is_optional) return Tensor::nothing();
    if (found == inputs.end())
      invalid_input("the input '{}' is missing: expected {}", info.name, names_of(expected));
    return found->second;
  }));
  NamedTensors named;
  for (const int i : count_to(results.size())) named[outputs()[i].name] = std::move(results[i]);
  return named;
}

void Model::pin(std::span<const Tensor> inputs) const {
  translating_errors([&] { return engine_->run(one_for_each_input(*engine_, inputs), /*pins=*/true); });
}
void Model::unpin_all() const { engine_->unpin_all(); }

Stats Model::stats() const { return engine_->stats(); }
Explanation Model::explain() const {
  return translating_errors([&] { return engine_->explain(); });
}
Profile Model::profile(std::span<const Tensor> inputs) const {
  return translating_errors([&] { return engine_->profile(one_for_each_input(*engine_, inputs)); });
}
// NOLINTNEXTLINE(readability-convert-member-functions-to-static): that models share a queue is no promise.
void Model::wait() const { jit::background::drain(); }
void Model::flush_cache() const { engine_->flush_cache(); }

}  // namespace rabbet
