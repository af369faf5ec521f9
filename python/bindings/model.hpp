#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "rabbet/rabbet.hpp"

namespace rabbet::python {

/// A model, with its names as interned strings so that a call makes and hashes none.
class BoundModel {
 public:
  explicit BoundModel(Model model);

  const Model& model() const { return model_; }
  /// From a mapping of names to arrays, to another. Releases the GIL meanwhile.
  nanobind::dict run(nanobind::handle inputs) const { return run_checking(inputs, {}); }
  nanobind::dict run_checking(nanobind::handle inputs, nanobind::handle check) const;
  void pin(nanobind::handle inputs) const;
  nanobind::str profile(nanobind::handle inputs) const;

 private:
  /// Hands `call` the mapping's arrays as tensors, in the model's order.
  auto call_without_gil(nanobind::handle inputs, const auto& call, nanobind::handle check = {}) const;
  bool leaves_out_only_optionals(const nanobind::dict& inputs) const;
  [[noreturn]] void refuse_names(const nanobind::dict& inputs) const;

  Model model_;
  std::vector<nanobind::object> input_names_;
  std::vector<nanobind::object> output_names_;
};

}  // namespace rabbet::python
