#pragma once

#include "codegen/linked_code.hpp"
#include "jit/image.hpp"
#include "jit/weight_store.hpp"
#include "runtime/launch_list.hpp"

namespace rabbet::jit {

/// An image, linked and ready to run.
class CompiledSlice {
 public:
  /// It runs `objects`, which are the image's own unless those are for a processor that this one is not.
  CompiledSlice(Image image, std::span<const std::string> objects, std::vector<Weight> weights);
  CompiledSlice(const CompiledSlice&) = delete;
  CompiledSlice& operator=(const CompiledSlice&) = delete;

  /// Whether the guard passes, and if so the symbols' values. With extensions the last is their row step.
  bool accepts(std::span<const Tensor> inputs, std::vector<std::int64_t>& symbols) const {
    symbols.resize(image_.hints.size());
    if (!image_.exit.extensions.empty()) symbols.back() = 1;
    return guard_(inputs.data(), symbols.data()) == 0;
  }

  const Image& image() const { return image_; }
  const std::vector<Weight>& weights() const { return weights_; }
  const runtime::Runnable& runnable() const { return runnable_; }
  std::int64_t code_bytes() const;

 private:
  codegen::LinkedCode code_;
  Image image_;
  std::vector<Weight> weights_;
  runtime::Runnable runnable_;
  loop::GuardFunction guard_;
};

}  // namespace rabbet::jit
