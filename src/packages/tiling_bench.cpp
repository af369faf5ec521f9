#include "rabbet/tiling_bench.hpp"

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "base/tensor.hpp"
#include "base/text.hpp"
#include "packages/phases.hpp"
#include "packages/registry.hpp"
#include "packages/signature.hpp"

namespace rabbet::tiling {
namespace {

Bytes copy_of(const void* data, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(data);
  return {first, first + size};
}

void check_sizes(const Argument& argument) {
  std::int64_t bytes = size_of(argument.dtype);
  for (const std::int64_t size : argument.shape) {
    if (size < 0) invalid_input("{} is not a possible shape", to_string(argument.shape));
    bytes = checked_mul(bytes, size);
  }
  if (argument.values && std::ssize(*argument.values) != bytes) {
    invalid_input("a constant of {} {} takes {} bytes, not {}", name_of(argument.dtype),
                  to_string(argument.shape), bytes, argument.values->size());
  }
}

/// A package may trust that a call keeps to what it declares. A tiling library need not declare anything.
void check(const packages::Implementation& tiler, const Context& context) {
  for (const Arguments* arguments : {&context.inputs, &context.outputs}) {
    for (const auto& instances : *arguments) std::ranges::for_each(instances, check_sizes);
  }
  if (context.platform.cores < 1) invalid_input("the platform has no cores");
  if (tiler.outputs().empty()) return;
  const auto count = [](const std::vector<Argument>& instances) { return instances.size(); };
  packages::check_instances(tiler.inputs(), map_to_vector(context.inputs, count), "input");
  packages::check_instances(tiler.outputs(), map_to_vector(context.outputs, count), "output");
  packages::check_attributes(tiler, context.attributes);
}

}  // namespace

DType dtype_named(std::string_view name) {
  for (const DType dtype : all_dtypes()) {
    if (name_of(dtype) == name) return dtype;
  }
  invalid_input("expected a dtype ({}), not '{}'", join(all_dtypes(), ", ", name_of), name);
}

Argument constant(const Tensor& tensor) {
  const Tensor dense = dense_copy(tensor);
  return {.dtype = dense.dtype, .shape = dense.shape, .values = copy_of(dense.data, dense.byte_count())};
}

Argument constant(DType dtype, const Dims& shape, const std::filesystem::path& file) {
  const std::string bytes = read_file(file);
  Argument argument{.dtype = dtype, .shape = shape, .values = copy_of(bytes.data(), bytes.size())};
  check_sizes(argument);
  return argument;
}

Function::Function(const packages::Implementation& tiler)
    : tiler_(std::make_shared<packages::Implementation>(tiler)) {}

const std::string& Function::package() const { return tiler_->package; }

Bytes Function::parse(const ParseContext& context) const { return packages::run_parse(*tiler_, context); }

Result Function::tile(const Context& context) const {
  check(*tiler_, context);
  const Bytes compile_info =
      context.compile_info ? *context.compile_info : parse({.platform = context.platform});
  return packages::run_tiling(*tiler_, context, packages::CallView(tiler_->table.name, context),
                              compile_info);
}

Registry::Registry() : installed_(std::make_shared<packages::Registry>()) {}

Registry::Registry(const std::filesystem::path& library) {
  const auto file = packages::ElfFile::read(library);
  if (const auto defect = packages::defect_as_plugin(library, file))
    unsupported("the library {}", defect->text());
  for (const auto& entry : packages::load_operators(library.filename(), library, *file.manifest))
    of_library_.emplace(entry.table.name, Function(entry));
}

Function Registry::find(std::string_view name) const {
  if (installed_) {
    const packages::Served* served = installed_->find(name);
    if (served == nullptr) invalid_input("no package has the operator '{}'", name);
    return Function(served->tiler);
  }
  const auto found = of_library_.find(name);
  if (found == of_library_.end())
    invalid_input("the library has no operator '{}': it has {}", name,
                  join(of_library_, ", ", [](const auto& entry) { return entry.first; }));
  return found->second;
}

}  // namespace rabbet::tiling
