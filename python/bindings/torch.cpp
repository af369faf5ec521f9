#include "torch.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "api/package_operator.hpp"
#include "attributes.hpp"
#include "base/algorithm.hpp"
#include "base/dtype.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "exchange.hpp"
#include "interruptible.hpp"
#include "model.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

using Ints = std::vector<std::int64_t>;

/// A dense result with its axes put back: axis i of `stored` is axis `order[i]`. Like PyTorch, it takes an
/// empty axis for one of size 1 when it works out strides.
Tensor restore_axes(Tensor stored, const Ints& order) {
  ensure(order.size() == stored.shape.size(), "an output has another rank than PyTorch traced");
  const Dims sizes = stored.shape;
  std::int64_t stride = 1;
  for (std::size_t axis = order.size(); axis-- > 0;) {
    stored.shape[order[axis]] = sizes[axis];
    stored.strides[order[axis]] = stride;
    stride *= std::max<std::int64_t>(sizes[axis], 1);
  }
  return stored;
}

Exchange exchange_of(nb::handle type) {
  const auto exchange = Exchange::of(type);
  if (!exchange) unsupported("a PyTorch without DLPack's C exchange API; expected version 2.10 or later");
  return *exchange;
}

/// A model as a function from PyTorch's tensors and numbers to its tensors.
class TorchFunction {
 public:
  TorchFunction(const BoundModel& model, nb::handle tensor_type, std::vector<Ints> output_orders)
      : model_(model.model()),
        exchange_(exchange_of(tensor_type)),
        output_orders_(std::move(output_orders)) {}

  nb::list operator()(const nb::tuple& arguments) const {
    std::vector<Tensor> inputs;
    inputs.reserve(arguments.size());
    for (const nb::handle argument : arguments) inputs.push_back(to_tensor(argument));
    std::vector<Tensor> results = interruptible([&] { return model_.run(inputs); });
    nb::list outputs;
    for (std::size_t i = 0; i < results.size(); ++i)
      outputs.append(exchange_.adopt(restore_axes(std::move(results[i]), output_orders_.at(i))));
    return outputs;
  }

 private:
  template <class T>
  static Tensor scalar(DType dtype, nb::handle number) {
    Tensor tensor = Tensor::allocate(dtype, {});
    tensor.elements<T>().front() = nb::cast<T>(number);
    return tensor;
  }

  Tensor to_tensor(nb::handle argument) const {
    if (PyBool_Check(argument.ptr())) return scalar<bool>(DType::Bool, argument);
    if (PyLong_Check(argument.ptr())) return scalar<std::int64_t>(DType::I64, argument);
    if (PyFloat_CheckExact(argument.ptr())) return scalar<double>(DType::F64, argument);
    return exchange_.borrow(argument);
  }

  const Model& model_;
  Exchange exchange_;
  std::vector<Ints> output_orders_;
};

auto declaration(std::string_view name) {
  const auto describe = [](const Declaration::Port& port) {
    return std::tuple(port.name, port.is_optional, port.is_repeated);
  };
  const Declaration found = declaration_of(name);
  return std::tuple(map_to_vector(found.inputs, describe), map_to_vector(found.outputs, describe),
                    found.attributes);
}

/// The tape's values where its symbols are these Python objects, which may be symbolic themselves. A test
/// gives 0 or 1.
std::vector<nb::object> evaluate(const Tape& tape, const nb::sequence& symbols) {
  const nb::object torch = nb::module_::import_("torch");
  const nb::object operators = nb::module_::import_("operator");
  std::vector<nb::object> values;
  for (const Tape::Entry& entry : tape.entries) {
    const auto apply = [&](nb::handle module, const char* function) {
      return module.attr(function)(values[entry.a], values[entry.b]);
    };
    const auto choose = [&](const char* test, nb::handle yes, nb::handle no) {
      const nb::object holds = torch.attr("sym_ite")(operators.attr(test)(values[entry.a], 0), 1, 0);
      return no + holds * (yes - no);
    };
    values.push_back([&]() -> nb::object {
      switch (entry.opcode) {
        using enum Tape::Opcode;
        case Constant: return nb::int_(entry.a);
        case Symbol: return symbols[entry.a];
        case Add: return apply(operators, "add");
        case Mul: return apply(operators, "mul");
        case Div: return apply(operators, "floordiv");
        case Mod: return apply(operators, "mod");
        case Min: return apply(torch, "sym_min");
        case Max: return apply(torch, "sym_max");
        case Select: return choose("ne", values[entry.b], values[entry.c]);
        case NonNegative: return choose("ge", nb::int_(1), nb::int_(0));
        case Zero: break;
      }
      return choose("eq", nb::int_(1), nb::int_(0));
    }());
  }
  return values;
}

auto infer_shapes(std::string_view name, const nb::dict& attributes,
                  const std::vector<std::optional<std::pair<std::int64_t, Ints>>>& forms,
                  const nb::sequence& sizes, int outputs) {
  const auto inputs = map_to_vector(forms, [](const auto& form) -> std::optional<Tensor> {
    if (!form) return std::nullopt;
    return Tensor::borrow(dtype_from_onnx(form->first).value(), Dims(form->second), nullptr);
  });
  const ShapeRule rule = shape_rule_of(name, to_attributes(attributes), inputs, outputs);
  const std::vector<nb::object> values = evaluate(rule.tape, sizes);
  const auto value_in = [&](std::optional<Slot> slot) { return slot ? values[*slot] : nb::none(); };
  return std::pair(map_to_vector(rule.conditions, value_in),
                   map_to_vector(rule.outputs, [&](const ShapeRule::Output& output) {
                     return std::pair(static_cast<int>(output.dtype), map_to_vector(output.sizes, value_in));
                   }));
}

}  // namespace

void define_torch(nb::module_& module) {
  nb::class_<TorchFunction>(module, "TorchFunction", nb::is_final())
      .def(nb::init<const BoundModel&, nb::handle, std::vector<Ints>>(), nb::keep_alive<1, 2>())
      .def("__call__", &TorchFunction::operator());
  module.def("log_info", [](const std::string& message) { Log().info(message); });
  module.def("log_warning", [](const std::string& message) { Log().warn(message); });
  module.def("packaged_operators", packaged_operators);
  module.def("declaration", declaration);
  module.def("infer_shapes", infer_shapes);
}

}  // namespace rabbet::python
