#include "model.hpp"

#include "arrays.hpp"
#include "base/error.hpp"
#include "interruptible.hpp"
#include "text.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

std::vector<nb::object> interned_names(const std::vector<TensorInfo>& infos) {
  std::vector<nb::object> names;
  for (const TensorInfo& info : infos) {
    PyObject* name = to_python(info.name).release().ptr();
    PyUnicode_InternInPlace(&name);
    names.push_back(nb::steal(name));
  }
  return names;
}

nb::dict as_dict(nb::handle inputs) {
  if (PyDict_CheckExact(inputs.ptr())) return nb::borrow<nb::dict>(inputs);
  if (!nb::hasattr(inputs, "keys"))
    invalid_input("the inputs are of type {}; expected a mapping from names to arrays",
                  nb::inst_name(inputs).c_str());
  nb::dict copy;
  copy.update(inputs);
  return copy;
}

}  // namespace

BoundModel::BoundModel(Model model)
    : model_(std::move(model)),
      input_names_(interned_names(model_.inputs())),
      output_names_(interned_names(model_.outputs())) {}

auto BoundModel::call_without_gil(nb::handle inputs, const auto& call, nb::handle check) const {
  const nb::dict arrays = as_dict(inputs);
  const std::vector<TensorInfo>& declared = model_.inputs();
  if (arrays.size() != declared.size() && !leaves_out_only_optionals(arrays)) refuse_names(arrays);

  // Once the GIL is released another thread may empty the dict, so the call holds the arrays itself.
  std::vector<nb::object> keepers(declared.size());
  std::vector<Tensor> tensors;
  tensors.reserve(declared.size());
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const nb::object array = nb::borrow(PyDict_GetItem(arrays.ptr(), input_names_[i].ptr()));
    if (!array.is_valid() && !leaves_out_only_optionals(arrays)) refuse_names(arrays);
    tensors.push_back(array.is_valid() ? borrow_value(array, declared[i], keepers[i]) : Tensor::nothing());
  }
  return interruptible([&] { return call(tensors); }, check);
}

void BoundModel::pin(nb::handle inputs) const {
  call_without_gil(inputs, [&](std::span<const Tensor> tensors) { model_.pin(tensors); });
}

nb::str BoundModel::profile(nb::handle inputs) const {
  return to_python(call_without_gil(
      inputs, [&](std::span<const Tensor> tensors) { return to_string(model_.profile(tensors)); }));
}

nb::dict BoundModel::run_checking(nb::handle inputs, nb::handle check) const {
  std::vector<Tensor> results =
      call_without_gil(inputs, [&](std::span<const Tensor> tensors) { return model_.run(tensors); }, check);
  nb::dict outputs;
  for (std::size_t i = 0; i < results.size(); ++i)
    outputs[output_names_[i]] = to_numpy(std::move(results[i]));
  return outputs;
}

bool BoundModel::leaves_out_only_optionals(const nb::dict& inputs) const {
  std::size_t known = 0;
  for (std::size_t i = 0; i < input_names_.size(); ++i) {
    const bool is_given = inputs.contains(input_names_[i]);
    if (!is_given && !model_.inputs()[i].is_optional) return false;
    known += is_given ? 1 : 0;
  }
  return known == inputs.size();
}

/// The call by name knows how to say which names are wrong, and does so before it looks at any tensor.
void BoundModel::refuse_names(const nb::dict& inputs) const {
  NamedTensors named;
  for (const auto [key, array] : inputs) {
    if (!nb::isinstance<nb::str>(key))
      invalid_input("the name of an input is {}; expected a string", nb::repr(key).c_str());
    const nb::bytes name(key.attr("encode")("utf-8", "backslashreplace"));
    named.try_emplace({name.c_str(), name.size()});
  }
  model_.run(named);
  bug("a call with wrong names succeeded");
}

}  // namespace rabbet::python
