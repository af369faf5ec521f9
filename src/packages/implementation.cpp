#include "packages/implementation.hpp"

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "packages/elf_file.hpp"
#include "packages/library.hpp"

extern "C" const RabbetPackage* rabbet_builtin_package();

namespace rabbet::packages {
namespace {

template <class T>
bool each_has(std::span<const T> items, const auto& field) {
  return items.empty() || (items.data() != nullptr && std::ranges::all_of(items, [&](const T& item) {
                             return std::invoke(field, item) != nullptr;
                           }));
}

/// What the table lacks of what its line in the manifest promises.
std::optional<std::string_view> shortfall(const Implementation& entry, const Manifest::Entry* promised) {
  if (promised == nullptr) return "a line in the manifest";
  if (promised->tiling_version != entry.table.tiling_version) return "the manifest's tiling version";
  if (!entry.has_names()) return "a name for each input, output and attribute";
  if (entry.table.tile == nullptr) return "a tiling function";
  if (!promised->has_all_phases) return std::nullopt;
  if (entry.table.shape == nullptr) return "a shape function";
  if (entry.kernels().empty() || !each_has(entry.kernels(), &RabbetKernel::run)) return "a kernel";
  return std::nullopt;
}

}  // namespace

bool Implementation::has_names() const {
  return each_has(inputs(), &RabbetPort::name) && each_has(outputs(), &RabbetPort::name) &&
         each_has(attributes(), std::identity());
}

std::vector<Implementation> operators_in(std::span<const RabbetOperator* const> tables,
                                         Implementation common) {
  return map_to_vector(tables, [&](const RabbetOperator* table) {
    common.table = widened(table);
    return common;
  });
}

std::optional<Implementation> find_among(std::span<const Implementation> operators, std::string_view name) {
  const auto found = std::ranges::find(
      operators, name, [](const Implementation& entry) { return std::string_view(entry.table.name); });
  return found != operators.end() ? std::optional(*found) : std::nullopt;
}

std::vector<Implementation> builtin_operators() {
  const RabbetPackage& package = *rabbet_builtin_package();
  return operators_in({package.operators, package.operator_count}, {"built-in"});
}

std::optional<Implementation> find_builtin(std::string_view name) {
  return find_among(builtin_operators(), name);
}

OpenPackage::OpenPackage(const std::string& package, std::filesystem::path file, const Manifest& manifest)
    : path(std::move(file)) {
  const std::shared_ptr<void> library = open_library(path);
  const RabbetPackage* given =
      reinterpret_cast<decltype(&rabbet_package)>(find_symbol(library, entry_point))(RABBET_ABI_VERSION);
  if (given == nullptr || given->abi_version != manifest.abi_version)
    refuse(fmt::format("it has no table for ABI version {}", RABBET_ABI_VERSION));
  table = widened(given);
  common = {.package = package, .build = digest_of_bytes(MappedFile(path).bytes()), .library = library};
}

void OpenPackage::refuse(std::string_view reason) const {
  unsupported("the library '{}': {}", path.string(), reason);
}

std::vector<Implementation> load_operators(const std::string& package, const std::filesystem::path& path,
                                           const Manifest& manifest) {
  const OpenPackage open(package, path, manifest);
  auto operators = operators_in({open.table.operators, open.table.operator_count}, open.common);
  for (const Implementation& entry : operators) {
    if (entry.table.name == nullptr) open.refuse("an operator lacks its name, or its struct_size");
    if (const auto lacks = shortfall(entry, manifest.find(entry.table.name)))
      open.refuse(fmt::format("{} lacks {}", entry.table.name, *lacks));
  }
  for (const auto& [name, promised] : manifest.operators) {
    if (promised.executor.empty() && !find_among(operators, name))
      open.refuse(fmt::format("{} is in its manifest, and not in its table", name));
  }
  return operators;
}

}  // namespace rabbet::packages
