#include "jit/compiled_slice.hpp"

#include "base/algorithm.hpp"

namespace rabbet::jit {
namespace {

std::vector<std::string> kernels_then_guard(const Image& image) {
  std::vector<std::string> names = image.executable.kernels;
  names.emplace_back(Image::guard_name);
  return names;
}

}  // namespace

CompiledSlice::CompiledSlice(Image image, std::span<const std::string> objects, std::vector<Weight> weights)
    : code_(objects, kernels_then_guard(image)),
      image_(std::move(image)),
      weights_(std::move(weights)),
      runnable_(
          image_.executable, code_.functions(),
          map_to_vector(weights_,
                        [](const Weight& weight) -> void* { return const_cast<std::byte*>(weight.data()); })),
      guard_(reinterpret_cast<loop::GuardFunction>(code_.functions().back())) {
  runnable_.extensions = image_.exit.extensions;
  image_.hints.resize(image_.guard.symbols.size() + (runnable_.extensions.empty() ? 0 : 1), 1);
  image_.weights = map_to_vector(
      weights_, [](const Weight& weight) { return Image::WeightPlace{weight.pack->key, weight.offset}; });
}

std::int64_t CompiledSlice::code_bytes() const {
  std::int64_t bytes = 0;
  for (const std::string& object : image_.objects) bytes += std::ssize(object);
  return bytes;
}

}  // namespace rabbet::jit
