#include "builder.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "attributes.hpp"
#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"
#include "base/tensor.hpp"
#include "model.hpp"
#include "rabbet/builder.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

using Value = GraphBuilder::Value;
/// A size that may change is given by its name.
using Sizes = std::vector<std::variant<std::int64_t, std::string>>;

TensorInfo info_of(std::string name, std::int64_t dtype, const Sizes& sizes) {
  if (!dtype_from_onnx(dtype)) unsupported("the element type {}", dtype);
  const Overloaded dimension{[](std::int64_t size) { return Dimension{.size = size}; },
                             [](const std::string& hint) { return Dimension{.name = hint}; }};
  return {std::move(name), dtype_from_onnx(dtype),
          map_to_vector(sizes, [&](const auto& size) { return std::visit(dimension, size); })};
}

Value add_input(GraphBuilder& builder, std::string name, std::int64_t dtype, const Sizes& sizes) {
  return builder.input(info_of(std::move(name), dtype, sizes));
}

void add_output(GraphBuilder& builder, Value value, std::string name, std::int64_t dtype,
                const Sizes& sizes) {
  builder.output(value, info_of(std::move(name), dtype, sizes));
}

Value add_constant(GraphBuilder& builder, nb::handle array, bool copies) {
  nb::object keeper;
  Tensor tensor = borrow_tensor(array, "constant", keeper);
  if (copies) return builder.constant(dense_copy(tensor));
  tensor.owner = std::shared_ptr<PyObject>(keeper.release().ptr(), [](PyObject* held) {
    const nb::gil_scoped_acquire locked;
    Py_DECREF(held);
  });
  return builder.constant(tensor);
}

std::vector<Value> add_node(GraphBuilder& builder, std::string op, std::vector<std::optional<Value>> inputs,
                            const nb::dict& attributes, int outputs, std::string name) {
  return builder.add({std::move(op), std::move(inputs), to_attributes(attributes), outputs, std::move(name)});
}

BoundModel build(GraphBuilder& builder, const Options& options) { return BoundModel(builder.build(options)); }

}  // namespace

void define_builder(nb::module_& module) {
  nb::class_<GraphBuilder>(module, "GraphBuilder", nb::is_final(), "A model without a file.")
      .def(nb::init<std::string>())
      .def("input", add_input)
      .def("constant", add_constant)
      .def("add", add_node)
      .def("output", add_output)
      .def("share_weights_with",
           [](GraphBuilder& builder, const BoundModel& other) { builder.share_weights_with(other.model()); })
      .def("build", build);
}

}  // namespace rabbet::python
