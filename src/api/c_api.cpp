// rabbet.h, as a shell around rabbet.hpp.

#include <cstring>

#include "api/c_boundary.hpp"
#include "base/algorithm.hpp"
#include "base/tensor.hpp"
#include "rabbet/rabbet.hpp"

namespace rabbet {
namespace {

Options options_from(const RabbetOptions* pointer) {
  if (pointer == nullptr) return {};
  const RabbetOptions given = as_current_version(pointer, "the options");
  Options options{.threads = given.threads,
                  .specialize = !given.never_specialize,
                  .extend_in_place = given.extend_in_place != 0};
  if (given.precision != nullptr) options.precision = given.precision;
  if (given.target != nullptr) options.target = given.target;
  if (given.cache_dir != nullptr) options.cache_dir = given.cache_dir;
  if (given.max_variants != 0) options.max_variants = given.max_variants;
  if (given.max_code_bytes != 0) options.max_code_bytes = given.max_code_bytes;
  return options;
}

/// A RabbetTensorInfo, and the sizes that it points to. Moving it leaves them where they are.
struct Declared {
  explicit Declared(const TensorInfo& info) {
    if (info.shape)
      sizes = map_to_vector(*info.shape, [](const Dimension& axis) { return axis.size.value_or(-1); });
    view = {.struct_size = sizeof(RabbetTensorInfo),
            .name = info.name.c_str(),
            .dtype = info.dtype ? static_cast<RabbetDType>(*info.dtype) : 0,
            .has_rank = info.shape.has_value(),
            .rank = sizes.size(),
            .shape = sizes.data(),
            .is_sequence = info.is_sequence,
            .is_optional = info.is_optional};
  }
  Declared(Declared&&) = default;

  std::vector<std::int64_t> sizes;
  RabbetTensorInfo view{};
};

Tensor value_from(const RabbetTensor* pointer) {
  const RabbetTensor given = as_current_version(pointer, "an input");
  if (given.dtype == RABBET_NOTHING) return Tensor::nothing();
  if (given.dtype != RABBET_SEQUENCE) return tensor_from(pointer);
  if (given.rank != 1 || *required(given.shape, "the shape of a sequence") < 0 ||
      (given.strides != nullptr && *given.strides != 1))
    invalid_input("expected the items of a sequence on one axis, without gaps");
  const auto* items = static_cast<const RabbetTensor* const*>(given.data);
  return Tensor::sequence(
      map_to_vector(required(items, *given.shape, "the data of a sequence"), tensor_from));
}

/// A RabbetTensor, and for a sequence the items that it points to. Moving it leaves them where they are.
struct Result {
  explicit Result(const Tensor& tensor) : view(view_of(tensor)) {
    if (tensor.dtype != DType::Sequence) return;
    items = map_to_vector(items_of(tensor), view_of);
    pointers = map_to_vector(items, [](const RabbetTensor& item) { return &item; });
    view.data = static_cast<const void*>(pointers.data());
  }
  Result(Result&&) = default;

  RabbetTensor view;
  std::vector<RabbetTensor> items;
  std::vector<const RabbetTensor*> pointers;
};

}  // namespace
}  // namespace rabbet

using namespace rabbet;

struct RabbetModel {
  Model model;
  std::vector<Declared> inputs{model.inputs().begin(), model.inputs().end()};
  std::vector<Declared> outputs{model.outputs().begin(), model.outputs().end()};
};

struct RabbetResults {
  std::vector<Tensor> tensors;
  std::vector<Result> views{tensors.begin(), tensors.end()};
};

RabbetStatus rabbet_load_file(const char* path, const RabbetOptions* options, RabbetModel** model) {
  return hand_over(
      model, [&] { return RabbetModel{Model::load(required(path, "the path"), options_from(options))}; });
}

RabbetStatus rabbet_load_bytes(const void* onnx, size_t size, const RabbetOptions* options,
                               RabbetModel** model) {
  return hand_over(model, [&] {
    const std::span bytes = required(static_cast<const std::byte*>(onnx), size, "the pointer to the bytes");
    return RabbetModel{Model::from_bytes(bytes, options_from(options))};
  });
}

void rabbet_free_model(RabbetModel* model) { delete model; }

const RabbetTensorInfo* rabbet_input(const RabbetModel* model, size_t index) {
  return model != nullptr && index < model->inputs.size() ? &model->inputs[index].view : nullptr;
}

const RabbetTensorInfo* rabbet_output(const RabbetModel* model, size_t index) {
  return model != nullptr && index < model->outputs.size() ? &model->outputs[index].view : nullptr;
}

const char* rabbet_metadata(const RabbetModel* model, const char* key) {
  if (model == nullptr || key == nullptr) return nullptr;
  for (const auto& [name, value] : model->model.metadata()) {
    if (name == key) return value.c_str();
  }
  return nullptr;
}

RabbetStatus rabbet_run(const RabbetModel* model, const RabbetTensor* const* inputs, size_t input_count,
                        RabbetResults** results) {
  return hand_over(results, [&] {
    const auto tensors = map_to_vector(required(inputs, input_count, "the list of inputs"), value_from);
    return RabbetResults{required(model, "the model")->model.run(tensors)};
  });
}

const RabbetTensor* rabbet_result(const RabbetResults* results, size_t index) {
  return results != nullptr && index < results->views.size() ? &results->views[index].view : nullptr;
}

void rabbet_free_results(RabbetResults* results) { delete results; }

RabbetStatus rabbet_stats(const RabbetModel* model, RabbetStats* stats) {
  return with_status([&] {
    const std::size_t size = std::min(bytes_of(stats, "the stats").size(), sizeof(RabbetStats));
    const Stats counts = required(model, "the model")->model.stats();
    const RabbetStats all{.struct_size = stats->struct_size,
                          .compiles = counts.compiles,
                          .specializations = counts.specializations,
                          .disk_hits = counts.disk_hits,
                          .guard_misses = counts.guard_misses,
                          .evictions = counts.evictions,
                          .slices = counts.slices,
                          .variants = counts.variants};
    std::memcpy(stats, &all, size);
  });
}

RabbetStatus rabbet_wait(const RabbetModel* model) {
  return with_status([&] { required(model, "the model")->model.wait(); });
}
