// rabbet.h, as a shell around rabbet.hpp.

#include <cstring>

#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"
#include "rabbet/rabbet.h"
#include "rabbet/rabbet.hpp"

namespace rabbet {
namespace {

/// Of a fixed size, so that reporting a lack of memory needs none.
thread_local std::array<char, 4096> last_error;

RabbetStatus status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::InvalidModel: return RABBET_INVALID_MODEL;
    case ErrorKind::InvalidInput: return RABBET_INVALID_INPUT;
    case ErrorKind::Unsupported: return RABBET_UNSUPPORTED;
    case ErrorKind::OutOfMemory: return RABBET_OUT_OF_MEMORY;
    case ErrorKind::Internal: break;
  }
  return RABBET_FAILED;
}

RabbetStatus report(ErrorKind kind, const char* message) {
  std::strncpy(last_error.data(), message, last_error.size() - 1);
  return status_of(kind);
}

RabbetStatus with_status(const auto& work) {
  try {
    work();
    return RABBET_OK;
  } catch (const Error& error) {
    return report(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return report(ErrorKind::OutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    return report(ErrorKind::Internal, error.what());
  }
}

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) invalid_input("{} is NULL", name);
  return pointer;
}

template <class T>
std::span<const T> required(const T* elements, std::size_t count, std::string_view name) {
  return {count == 0 ? nullptr : required(elements, name), count};
}

/// Gives the caller what `make` returns, or NULL if it fails.
template <class Handle>
RabbetStatus hand_over(Handle** handle, const auto& make) {
  return with_status([&] {
    *required(handle, "the place for the result") = nullptr;
    *handle = new Handle(make());
  });
}

/// The caller's struct, which may come from an older header or a newer one.
template <class Struct>
std::span<const std::byte> bytes_of(const Struct* given, std::string_view name) {
  const std::size_t size = required(given, name)->struct_size;
  if (size < sizeof(size)) invalid_input("the struct_size of {} is {}; expected its sizeof", name, size);
  return {reinterpret_cast<const std::byte*>(given), size};
}

/// Fields that the caller's header lacks are zero. Those that ours lacks must be.
template <class Struct>
Struct as_current_version(const Struct* given, std::string_view name) {
  const std::span bytes = bytes_of(given, name);
  const std::size_t shared = std::min(bytes.size(), sizeof(Struct));
  if (std::ranges::any_of(bytes.subspan(shared), [](std::byte byte) { return byte != std::byte{}; }))
    unsupported("a field of {} that is newer than this library", name);
  Struct current{};
  std::memcpy(&current, given, shared);
  return current;
}

Options options_from(const RabbetOptions* pointer) {
  if (pointer == nullptr) return {};
  const RabbetOptions given = as_current_version(pointer, "the options");
  Options options{.threads = given.threads, .specialize = !given.never_specialize};
  if (given.target != nullptr) options.target = given.target;
  if (given.cache_dir != nullptr) options.cache_dir = given.cache_dir;
  if (given.max_variants != 0) options.max_variants = given.max_variants;
  if (given.max_code_bytes != 0) options.max_code_bytes = given.max_code_bytes;
  return options;
}

Tensor tensor_from(const RabbetTensor* pointer) {
  const RabbetTensor given = as_current_version(pointer, "an input");
  const std::optional<DType> dtype = dtype_from_onnx(given.dtype);
  if (!dtype) invalid_input("the dtype of an input is {}; expected a RabbetDType", given.dtype);
  const Dims shape(required(given.shape, given.rank, "the shape of an input"));
  Tensor tensor = Tensor::borrow(*dtype, shape, given.data);
  if (tensor.element_count() > 0) required(given.data, "the data of an input");
  if (given.strides != nullptr) tensor.strides = Dims(std::span(given.strides, given.rank));
  return tensor;
}

RabbetTensor view_of(const Tensor& tensor) {
  return {.struct_size = sizeof(RabbetTensor),
          .dtype = static_cast<RabbetDType>(tensor.dtype),
          .rank = tensor.shape.size(),
          .shape = tensor.shape.begin(),
          .strides = tensor.strides.begin(),
          .data = tensor.data};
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
            .shape = sizes.data()};
  }
  Declared(Declared&&) = default;

  std::vector<std::int64_t> sizes;
  RabbetTensorInfo view{};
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
  std::vector<RabbetTensor> views = map_to_vector(tensors, view_of);
};

const char* rabbet_last_error() { return last_error.data(); }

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
    const auto tensors = map_to_vector(required(inputs, input_count, "the list of inputs"), tensor_from);
    return RabbetResults{required(model, "the model")->model.run(tensors)};
  });
}

const RabbetTensor* rabbet_result(const RabbetResults* results, size_t index) {
  return results != nullptr && index < results->views.size() ? &results->views[index] : nullptr;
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
