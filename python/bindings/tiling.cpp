#include "tiling.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "attributes.hpp"
#include "rabbet/tiling_bench.hpp"
#include "text.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

using namespace tiling;
using Ints = std::vector<std::int64_t>;

std::optional<Bytes> from_python(const std::optional<nb::bytes>& bytes) {
  if (!bytes) return std::nullopt;
  const auto* first = static_cast<const std::byte*>(bytes->data());
  return Bytes(first, first + bytes->size());
}

nb::bytes as_bytes(const Bytes& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

void make_argument(Argument* self, std::string_view dtype, const Ints& shape, const std::string& format,
                   const std::optional<Ints>& stored_shape, const std::optional<std::string>& stored_format,
                   const std::optional<nb::bytes>& values) {
  new (self) Argument{dtype_named(dtype),
                      Dims(shape),
                      format,
                      stored_shape ? std::optional(Dims(*stored_shape)) : std::nullopt,
                      stored_format,
                      from_python(values)};
}

void make_context(Context* self, Arguments inputs, Arguments outputs, const nb::dict& attributes,
                  const std::optional<nb::bytes>& compile_info) {
  new (self) Context{.inputs = std::move(inputs),
                     .outputs = std::move(outputs),
                     .attributes = to_attributes(attributes),
                     .compile_info = from_python(compile_info)};
}

void define_platform(nb::module_& module) {
  nb::class_<Platform>(module, "Platform", "A processor as a tiling function sees it. What it lacks is 0.")
      .def_rw("name", &Platform::name)
      .def_rw("family", &Platform::family)
      .def_rw("cores", &Platform::cores)
      .def_rw("cube_cores", &Platform::cube_cores)
      .def_rw("vector_cores", &Platform::vector_cores)
      .def_rw("vector_bytes", &Platform::vector_bytes)
      .def_rw("vector_registers", &Platform::vector_registers)
      .def_rw("ub_bytes", &Platform::ub_bytes)
      .def_rw("l1_bytes", &Platform::l1_bytes)
      .def_rw("l0a_bytes", &Platform::l0a_bytes)
      .def_rw("l0b_bytes", &Platform::l0b_bytes)
      .def_rw("l0c_bytes", &Platform::l0c_bytes)
      .def_rw("l2_bytes", &Platform::l2_bytes);
  module.def("platform", [](const std::filesystem::path& name) { return platform(name.native()); });
  module.def("platform_names", platform_names);
}

}  // namespace

void define_tiling(nb::module_& module) {
  define_platform(module);
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  nb::class_<Argument>(module, "Argument")
      .def("__init__", make_argument, any, any, any, or_none, or_none, or_none);
  nb::class_<Context>(module, "TilingContext")
      .def("__init__", make_context, any, any, any, or_none)
      .def_rw("platform", &Context::platform)
      .def_rw("node_name", &Context::node_name)
      .def_rw("opset", &Context::opset)
      .def_rw("data_capacity", &Context::data_capacity)
      .def_rw("workspace_capacity", &Context::workspace_capacity);
  nb::class_<Function>(module, "TilingFunction")
      .def_prop_ro("package", [](const Function& function) { return to_python(function.package()); })
      .def(
          "parse",
          [](const Function& function, const std::optional<std::string>& text, const Platform& platform) {
            return as_bytes(function.parse({text, platform}));
          },
          or_none, any)
      .def("tile", [](const Function& function, const Context& context) {
        const Result result = function.tile(context);
        return nb::make_tuple(result.key, result.block_count, as_bytes(result.data), result.workspaces);
      });
  nb::class_<Registry>(module, "TilingRegistry")
      .def(nb::init())
      .def(nb::init<std::filesystem::path>())
      .def("find", &Registry::find);
}

}  // namespace rabbet::python
