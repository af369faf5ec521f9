// The extension rabbet._native. Its types are declared in _native.pyi.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "builder.hpp"
#include "model.hpp"
#include "operator.hpp"
#include "text.hpp"
#include "tiling.hpp"
#include "torch.hpp"

namespace nb = nanobind;

namespace rabbet::python {
namespace {

const char* exception_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::InvalidModel: return "InvalidModelError";
    case ErrorKind::InvalidInput: return "InvalidInputError";
    case ErrorKind::Unsupported: return "UnsupportedError";
    case ErrorKind::OutOfMemory: return "OutOfMemoryError";
    case ErrorKind::Internal: break;
  }
  return "InternalError";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("rabbet.errors").attr(exception_for(error.kind()));
    PyErr_SetObject(type.ptr(), to_python(error.what()).ptr());
  } catch (const Interrupted&) {
    if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

nb::object size_or_name(const Dimension& dimension) {
  if (dimension.size) return nb::int_(*dimension.size);
  return dimension.name.empty() ? nb::none() : nb::object(to_python(dimension.name));
}

nb::object shape_of(const TensorInfo& info) {
  if (!info.shape) return nb::none();
  nb::list sizes;
  for (const Dimension& dimension : *info.shape) sizes.append(size_or_name(dimension));
  return nb::tuple(sizes);
}

nb::list describe(const std::vector<TensorInfo>& infos) {
  const nb::object type = nb::module_::import_("rabbet.signature").attr("TensorInfo");
  nb::list described;
  for (const TensorInfo& info : infos) {
    const nb::object dtype = info.dtype ? nb::object(to_python(name_of(*info.dtype))) : nb::none();
    described.append(type(to_python(info.name), dtype, shape_of(info), info.is_sequence, info.is_optional));
  }
  return described;
}

nb::dict metadata_of(const BoundModel& bound) {
  nb::dict entries;
  for (const auto& [key, value] : bound.model().metadata()) entries[to_python(key)] = to_python(value);
  return entries;
}

/// Loading, waiting, and anything else that may block, lets other threads run.
auto without_gil(const auto& work) {
  const nb::gil_scoped_release unlocked;
  return work();
}

nb::dict stats_of(const BoundModel& bound) {
  const Stats stats = without_gil([&] { return bound.model().stats(); });
  nb::dict counts;
  counts["compiles"] = stats.compiles;
  counts["specializations"] = stats.specializations;
  counts["disk_hits"] = stats.disk_hits;
  counts["guard_misses"] = stats.guard_misses;
  counts["evictions"] = stats.evictions;
  counts["slices"] = stats.slices;
  counts["variants"] = stats.variants;
  return counts;
}

nb::str explain(const BoundModel& bound) {
  return to_python(without_gil([&] { return to_string(bound.model().explain()); }));
}

BoundModel load_file(const std::filesystem::path& path, const Options& options) {
  return BoundModel(without_gil([&] { return Model::load(path, options); }));
}

BoundModel load_bytes(const nb::bytes& onnx, const Options& options) {
  const auto bytes = std::as_bytes(std::span(onnx.c_str(), onnx.size()));
  return BoundModel(without_gil([&] { return Model::from_bytes(bytes, options); }));
}

nb::tuple origin_of(const BoundModel& bound) {
  const auto source = bound.model().source();
  Options options = bound.model().options();
  if (const auto* bytes = std::get_if<std::span<const std::byte>>(&source))
    return nb::make_tuple(nb::bytes(bytes->data(), bytes->size()), std::move(options));
  return nb::make_tuple(std::get<std::filesystem::path>(source), std::move(options));
}

void define(nb::module_& module) {
  import_numpy();
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // A model that a daemon thread holds at exit is no leak.
  module.attr("__version__") = RABBET_VERSION;

  nb::class_<Options>(module, "Options")
      .def(nb::init())
      .def_rw("threads", &Options::threads)
      .def_rw("target", &Options::target)
      .def_rw("precision", &Options::precision)
      .def_rw("cache_dir", &Options::cache_dir)
      .def_rw("max_variants", &Options::max_variants)
      .def_rw("max_code_bytes", &Options::max_code_bytes)
      .def_rw("specialize", &Options::specialize)
      .def_rw("extend_in_place", &Options::extend_in_place)
      .def_rw("tensor_parallel", &Options::tensor_parallel)
      .def_rw("executors", &Options::executors);

  nb::class_<BoundModel>(module, "Model", nb::is_final(), nb::is_weak_referenceable(),
                         "A loaded model. Any number of threads may call it.")
      .def("run", &BoundModel::run,
           "Maps input names to NumPy or DLPack arrays, which are read in place, and returns the outputs by "
           "name.")
      .def(
          "run_checking", &BoundModel::run_checking,
          "The same, and a long call calls the function about ten times a second, which stops it by raising.")
      .def_prop_ro("inputs", [](const BoundModel& bound) { return describe(bound.model().inputs()); })
      .def_prop_ro("outputs", [](const BoundModel& bound) { return describe(bound.model().outputs()); })
      .def_prop_ro("metadata", metadata_of)
      .def_prop_ro("rank", [](const BoundModel& bound) { return bound.model().rank(); })
      .def_prop_ro("rank_count", [](const BoundModel& bound) { return bound.model().rank_count(); })
      .def("pin", &BoundModel::pin,
           "Runs the model, and pins the variants that served the call: they are tried first, and never "
           "evicted.")
      .def(
          "unpin_all", [](const BoundModel& bound) { without_gil([&] { bound.model().unpin_all(); }); },
          "Undoes every pin.")
      .def("explain", explain, "The slices, guards, misses and kernels so far, as text.")
      .def("profile", &BoundModel::profile,
           "Makes the call again and again, and gives the time of each kernel, as text.")
      .def("stats", stats_of, "Counts of compiles, guard misses and variants since the model was loaded.")
      .def(
          "wait", [](const BoundModel& bound) { without_gil([&] { bound.model().wait(); }); },
          "Blocks until background work is done.");

  module.def("load_file", load_file);
  module.def("load_bytes", load_bytes);
  module.def("origin_of", origin_of);
  define_builder(module);
  define_operator(module);
  define_tiling(module);
  define_torch(module);
}

}  // namespace
}  // namespace rabbet::python

NB_MODULE(_native, module) { rabbet::python::define(module); }
