#include "arrays.hpp"

#include <nanobind/ndarray.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <utility>

#include "base/dtype.hpp"
#include "base/error.hpp"
#include "base/tensor.hpp"
#include "rabbet/rabbet.hpp"
#include "text.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// What the two protocols call a dtype.
struct Spelling {
  DType dtype;
  int numpy;
  Code dlpack;
};

constexpr std::array<Spelling, 13> spellings{{
    {DType::F32, NPY_FLOAT32, Code::Float},
    {DType::I64, NPY_INT64, Code::Int},
    {DType::I32, NPY_INT32, Code::Int},
    {DType::Bool, NPY_BOOL, Code::Bool},
    {DType::F16, NPY_FLOAT16, Code::Float},
    {DType::F64, NPY_FLOAT64, Code::Float},
    {DType::I8, NPY_INT8, Code::Int},
    {DType::I16, NPY_INT16, Code::Int},
    {DType::U8, NPY_UINT8, Code::UInt},
    {DType::U16, NPY_UINT16, Code::UInt},
    {DType::U32, NPY_UINT32, Code::UInt},
    {DType::U64, NPY_UINT64, Code::UInt},
    {DType::BF16, NPY_NOTYPE, Code::Bfloat},  // NumPy has none; ml_dtypes adds one.
}};

nb::object checked(PyObject* created) {
  if (created == nullptr) nb::raise_python_error();
  return nb::steal(created);
}

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// Ties the life of a C++ value to a Python object.
template <class T>
nb::capsule capsule_of(T value) {
  return nb::capsule(new T(std::move(value)), [](void* held) noexcept { delete static_cast<T*>(held); });
}

Dims shape_of(std::span<const std::int64_t> sizes, std::string_view name) {
  if (sizes.size() > Dims::max_rank)
    invalid_input("input '{}' has {} axes; the limit is {}", name, sizes.size(), Dims::max_rank);
  return Dims(sizes);
}

DType dtype_of(PyArrayObject* array, std::string_view name) {
  int number = PyArray_TYPE(array);
  if (number == NPY_LONGLONG) number = NPY_INT64;
  if (number == NPY_ULONGLONG) number = NPY_UINT64;
  const auto* found = std::ranges::find(spellings, number, &Spelling::numpy);
  if (found != spellings.end()) return found->dtype;

  if (number == NPY_OBJECT ||
      std::string_view("STU").find(PyArray_DESCR(array)->kind) != std::string_view::npos)
    return DType::String;

  PyArray_Descr* descriptor = PyArray_DESCR(array);
  constexpr std::string_view prefix = "ml_dtypes.";
  if (const std::string_view type = descriptor->typeobj->tp_name; type.starts_with(prefix)) {
    const auto same = std::ranges::find(all_dtypes(), type.substr(prefix.size()), name_of);
    if (same != all_dtypes().end()) return *same;
  }
  invalid_input("input '{}' has dtype {}; expected bool, integers, floats or strings of a type that ONNX has",
                name, nb::str(nb::handle(reinterpret_cast<PyObject*>(descriptor))).c_str());
}

std::string_view text_of(nb::handle element, std::string_view name) {
  if (PyBytes_Check(element.ptr())) return {PyBytes_AS_STRING(element.ptr()), nb::len(element)};
  if (!PyUnicode_Check(element.ptr()))
    invalid_input("input '{}' has dtype object, and holds {}; expected str or bytes", name,
                  nb::inst_name(element).c_str());
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(element.ptr(), &size);
  if (text == nullptr) invalid_input("input '{}': {}", name, nb::str(nb::python_error().value()).c_str());
  return {text, static_cast<std::size_t>(size)};
}

Tensor copy_strings(const nb::object& array, std::string_view name) {
  const Dims shape = shape_of(
      {PyArray_DIMS(as_array(array)), static_cast<std::size_t>(PyArray_NDIM(as_array(array)))}, name);
  const nb::list elements(array.attr("ravel")().attr("tolist")());
  std::vector<std::string_view> texts;
  for (const nb::handle element : elements) texts.push_back(text_of(element, name));
  return Tensor::strings(shape, texts);
}

/// Whether a Tensor can describe the array as it lies.
bool is_describable(PyArrayObject* array) {
  if (PyArray_ISBYTESWAPPED(array)) return false;
  return PyArray_IS_C_CONTIGUOUS(array) ||
         std::ranges::all_of(std::span(PyArray_STRIDES(array), PyArray_NDIM(array)),
                             [&](npy_intp stride) { return stride % PyArray_ITEMSIZE(array) == 0; });
}

Tensor borrow_numpy(nb::handle source, std::string_view name, nb::object& keeper) {
  keeper =
      PyArray_Check(source.ptr()) ? nb::borrow(source) : checked(PyArray_FromScalar(source.ptr(), nullptr));
  PyArrayObject* array = as_array(keeper);
  const DType dtype = dtype_of(array, name);
  if (dtype == DType::String) return copy_strings(std::exchange(keeper, nb::none()), name);
  if (!is_describable(array)) {
    keeper =
        checked(PyArray_FromArray(array, PyArray_DescrFromType(PyArray_TYPE(array)), NPY_ARRAY_CARRAY_RO));
    array = as_array(keeper);
  }
  const std::span sizes(PyArray_DIMS(array), PyArray_NDIM(array));
  Tensor tensor = Tensor::borrow(dtype, shape_of(sizes, name), PyArray_DATA(array));
  if (!PyArray_IS_C_CONTIGUOUS(array)) {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
      tensor.strides[axis] = PyArray_STRIDES(array)[axis] / PyArray_ITEMSIZE(array);
  }
  return tensor;
}

Tensor borrow_dlpack(nb::handle source, std::string_view name, nb::object& keeper) {
  nb::ndarray<nb::ro> array;
  if (!nb::hasattr(source, "__dlpack__"))
    invalid_input("input '{}' is of type {}; expected a NumPy or DLPack array", name,
                  nb::inst_name(source).c_str());
  if (!nb::try_cast(source, array, false))
    invalid_input("input '{}' refuses to share its elements through DLPack", name);
  if (array.device_type() != nb::device::cpu::value)
    invalid_input("input '{}' is on DLPack device type {}; expected the CPU", name, array.device_type());

  Tensor tensor = Tensor::borrow(from_dlpack(array.dtype(), fmt::format("input '{}'", name)),
                                 shape_of({array.shape_ptr(), array.ndim()}, name), array.data());
  if (!tensor.shape.empty()) tensor.strides = Dims(std::span(array.stride_ptr(), array.ndim()));
  keeper = capsule_of(std::move(array));
  return tensor;
}

/// A new reference.
PyArray_Descr* descriptor_of(DType dtype) {
  if (dtype != DType::BF16 && !is_opaque(dtype))
    return PyArray_DescrFromType(std::ranges::find(spellings, dtype, &Spelling::dtype)->numpy);
  try {
    return PyArray_DescrFromTypeObject(
        nb::module_::import_("ml_dtypes").attr(to_python(name_of(dtype))).ptr());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    unsupported("a {} output, unless the package ml_dtypes is installed", name_of(dtype));
  }
}

nb::object strings_to_numpy(const Tensor& tensor) {
  nb::object array =
      checked(PyArray_SimpleNew(static_cast<int>(tensor.shape.size()), tensor.shape.begin(), NPY_OBJECT));
  auto* next = static_cast<PyObject**>(PyArray_DATA(as_array(array)));
  for (const std::string_view text : texts_of(tensor)) *next++ = to_python(text).release().ptr();
  return array;
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) nb::raise_python_error();
}

DType from_dlpack(nb::dlpack::dtype type, std::string_view what) {
  const auto* found = std::ranges::find_if(spellings, [&](const Spelling& spelling) {
    return static_cast<Code>(type.code) == spelling.dlpack && type.bits == 8 * size_of(spelling.dtype) &&
           type.lanes == 1;
  });
  if (found == spellings.end()) {
    invalid_input(
        "{} has DLPack type code {} of {} bits; expected bool, or integers or floats of 8 to 64 bits", what,
        type.code, type.bits);
  }
  return found->dtype;
}

nb::dlpack::dtype to_dlpack(DType dtype) {
  if (is_opaque(dtype)) unsupported("{} through DLPack", name_of(dtype));
  return {static_cast<std::uint8_t>(std::ranges::find(spellings, dtype, &Spelling::dtype)->dlpack),
          static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

Tensor borrow_tensor(nb::handle array, std::string_view name, nb::object& keeper) {
  const bool numpy = PyArray_Check(array.ptr()) || PyArray_IsScalar(array.ptr(), Generic);
  return numpy ? borrow_numpy(array, name, keeper) : borrow_dlpack(array, name, keeper);
}

Tensor borrow_value(nb::handle value, const TensorInfo& declared, nb::object& keeper) {
  if (declared.is_optional && value.is_none()) return Tensor::nothing();
  if (!declared.is_sequence) return borrow_tensor(value, declared.name, keeper);
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))
    invalid_input("input '{}' is of type {}; expected a list of arrays", declared.name,
                  nb::inst_name(value).c_str());
  nb::list keepers;
  keeper = keepers;
  std::vector<Tensor> items;
  for (const nb::handle array : nb::tuple(value)) {
    nb::object item_keeper;
    items.push_back(borrow_tensor(array, declared.name, item_keeper));
    keepers.append(item_keeper);
  }
  return Tensor::sequence(std::move(items));
}

nb::object to_numpy(Tensor tensor) {
  if (tensor.dtype == DType::String) return strings_to_numpy(tensor);
  if (tensor.dtype == DType::Nothing) return nb::none();
  if (tensor.dtype == DType::Sequence) {
    nb::list arrays;
    for (const Tensor& item : items_of(tensor)) arrays.append(to_numpy(item));
    return arrays;
  }
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis)
    tensor.strides[axis] *= size_of(tensor.dtype);
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, descriptor_of(tensor.dtype), static_cast<int>(tensor.shape.size()), tensor.shape.begin(),
      tensor.strides.begin(), tensor.data, is_read_only(tensor) ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(as_array(array), capsule_of(std::move(tensor.owner)).release().ptr()) < 0)
    nb::raise_python_error();
  return array;
}

}  // namespace rabbet::python
