#include "operator.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "arrays.hpp"
#include "attributes.hpp"
#include "base/error.hpp"
#include "exchange.hpp"
#include "rabbet/operator.hpp"
#include "text.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

/// Tensors over arrays, which it keeps alive while other threads run.
class Borrowed {
 public:
  OperatorInputs inputs(const nb::sequence& arrays) {
    OperatorInputs tensors;
    for (const nb::handle array : arrays) {
      tensors.push_back(array.is_none() ? std::nullopt
                                        : std::optional(borrow(array, std::to_string(tensors.size()))));
    }
    return tensors;
  }

  Tensor writable(nb::handle array, std::string_view what) {
    const Tensor tensor = borrow(array, what);
    const auto exchange = Exchange::of(array.type());
    // Any keeper but the array itself is a copy, or of another library's memory.
    const bool is_writable =
        exchange ? exchange->is_writable(array)
                 : keepers_.back().is(array) && nb::cast<bool>(array.attr("flags").attr("writeable"));
    if (!is_writable || !tensor.is_dense())
      invalid_input("expected a writable, dense NumPy array or PyTorch tensor as {}", what);
    return tensor;
  }

 private:
  Tensor borrow(nb::handle array, std::string_view name) {
    nb::object& keeper = keepers_.emplace_back(nb::borrow(array));
    const auto exchange = Exchange::of(array.type());
    return exchange ? exchange->borrow(array) : borrow_tensor(array, name, keeper);
  }

  std::vector<nb::object> keepers_;
};

void make_operator(Operator* self, std::string_view name, const std::optional<nb::dict>& attributes,
                   std::int64_t outputs, std::optional<std::int64_t> opset, std::optional<int> threads) {
  nb::module_::import_("rabbet.installed").attr("announce_packages")();
  new (self) Operator(name, attributes ? to_attributes(*attributes) : Attributes(),
                      {outputs, opset, threads.value_or(0)});
}

Plan plan(const Operator& single, const nb::sequence& arrays) {
  Borrowed borrowed;
  const OperatorInputs inputs = borrowed.inputs(arrays);
  const nb::gil_scoped_release unlocked;
  return single.plan(inputs);
}

nb::list outputs_of(const Plan& plan) {
  const nb::object type = nb::module_::import_("rabbet.signature").attr("TensorInfo");
  nb::list described;
  for (const Tensor& output : plan.outputs()) {
    nb::list shape;
    for (const std::int64_t size : output.shape) shape.append(size);
    described.append(type(to_python(fmt::format("output {}", described.size())),
                          to_python(name_of(output.dtype)), nb::tuple(shape)));
  }
  return described;
}

void launch(const Plan& plan, nb::handle workspace, const nb::sequence& input_arrays,
            const nb::sequence& output_arrays) {
  Borrowed borrowed;
  const Tensor memory = borrowed.writable(workspace, "the workspace");
  const OperatorInputs inputs = borrowed.inputs(input_arrays);
  std::vector<Tensor> outputs;
  for (const nb::handle array : output_arrays) outputs.push_back(borrowed.writable(array, "an output"));
  const nb::gil_scoped_release unlocked;
  plan.launch({static_cast<std::byte*>(memory.data), static_cast<std::size_t>(memory.byte_count())}, inputs,
              outputs);
}

}  // namespace

void define_operator(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Plan>(module, "Plan", nb::is_final(), "An operator, checked, compiled and tiled for some sizes.")
      .def_prop_ro("workspace_size", &Plan::workspace_bytes)
      .def_prop_ro("outputs", outputs_of)
      .def("launch", launch, "workspace"_a, "inputs"_a, "outputs"_a,
           "Fills the outputs. The inputs must be laid out as planned.");
  nb::class_<Operator>(module, "Operator", nb::is_final(),
                       "One operator without a model, generated or packaged.")
      .def("__init__", make_operator, "name"_a, "attributes"_a = nb::none(), nb::kw_only(), "outputs"_a = 1,
           "opset"_a = nb::none(), "threads"_a = nb::none())
      .def("plan", plan, "inputs"_a, "Plans it for these arrays, of which None is one that is left out.");
}

}  // namespace rabbet::python
