#include "attributes.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "base/error.hpp"
#include "base/tensor.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

template <class T>
bool take_as(nb::handle value, Attribute& attribute, bool converts = false) {
  return nb::try_cast(value, attribute.emplace<T>(), converts);
}

Attribute to_attribute(const std::string& name, nb::handle value) {
  if (nb::isinstance(value, nb::module_::import_("numpy").attr("ndarray"))) {
    nb::object keeper;
    return dense_copy(borrow_tensor(value, name, keeper));
  }
  if (nb::hasattr(value, "item")) return to_attribute(name, value.attr("item")());  // One of NumPy's scalars.
  using Ints = std::vector<std::int64_t>;
  Attribute attribute;
  if (take_as<bool>(value, attribute) || take_as<std::int64_t>(value, attribute) ||
      take_as<double>(value, attribute) || take_as<std::string>(value, attribute) ||
      take_as<Ints>(value, attribute) || take_as<std::vector<bool>>(value, attribute) ||
      take_as<std::vector<std::string>>(value, attribute) || take_as<std::vector<Ints>>(value, attribute) ||
      take_as<std::vector<double>>(value, attribute, /*converts=*/true))
    return attribute;
  invalid_input("the attribute '{}' cannot be {}", name, nb::repr(value).c_str());
}

}  // namespace

Attributes to_attributes(const nb::dict& given) {
  Attributes attributes;
  for (const auto [key, value] : given) {
    const std::string name = nb::str(key).c_str();
    attributes[name] = to_attribute(name, value);
  }
  return attributes;
}

}  // namespace rabbet::python
