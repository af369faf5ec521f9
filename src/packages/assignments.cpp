#include "packages/assignments.hpp"

#include "base/error.hpp"
#include "packages/collective.hpp"
#include "packages/dependencies.hpp"
#include "packages/host.hpp"
#include "packages/signature.hpp"
#include "packages/views.hpp"

namespace rabbet::packages {
namespace {

constexpr std::string_view mpi = "mpi";

[[noreturn]] void lacks_mpi_executor(std::string_view what) {
  unsupported(
      "{}, because this Rabbet was built without its MPI executor. Install Open MPI with its headers "
      "(on Debian and Ubuntu, openmpi-bin and libopenmpi-dev), and build Rabbet again",
      what);
}

}  // namespace

Assignments::Assignments(const Loader& loader, ExecutorOptions options)
    : loader_(loader), options_(std::move(options)) {
  const Catalog& catalog = loader.catalog();
  for (const auto& entry : options_) {
    const std::string& name = entry.first;
    const auto has_it = [&](const Package& package) {
      if (!package.library) return false;
      const std::optional<Manifest>& manifest = catalog.file(*package.library).manifest;
      return manifest && manifest->has_executor(name);
    };
    const auto package = std::ranges::find_if(catalog.path().packages, has_it);
    if (package != catalog.path().packages.end()) {
      load(*package, name);
    } else if (name == mpi) {
      lacks_mpi_executor("the executor 'mpi'");
    } else {
      invalid_input("no package has an executor named '{}'", name);
    }
  }
}

const Executor& Assignments::load(const Package& package, std::string_view executor) {
  const std::filesystem::path& library = *package.library;
  if (const auto defect = loader_.catalog().defect_of(library))
    unsupported("the executor '{}': {}", executor, defect->text());
  if (!claim_) claim_.emplace();
  try {
    const Executor& loaded =
        claim_->load(executor, package.name, library, *loader_.catalog().file(library).manifest, options_);
    intern(loaded_, &loaded);
    return loaded;
  } catch (const Error& error) {
    if (executor != mpi || !dependencies_of(library).missing) throw;
    throw Error(error.kind(),
                fmt::format("{}. Collectives need Open MPI: install it (on Debian and Ubuntu, openmpi-bin)",
                            error.what()));
  }
}

const Executor* Assignments::load_for(std::string_view name) {
  if (const auto known = by_operator_.find(name); known != by_operator_.end()) return known->second;
  const Package* winner = loader_.resolve(name, Servers::All).winner;
  if (winner == nullptr && is_collective(name)) lacks_mpi_executor(name);
  const std::string_view executor = winner != nullptr ? loader_.catalog().executor_in(*winner, name) : "";
  return by_operator_.emplace(name, executor.empty() ? nullptr : &load(*winner, executor)).first->second;
}

std::optional<Error> Assignments::offer(const graph::Node& node) {
  const std::string type = operator_name(node);
  const Executor* executor = load_for(type);
  if (executor == nullptr) return std::nullopt;
  try {
    const Attributes attributes = attributes_of(node);
    const NodeView view(node.name, type.c_str(), node.opset, attributes);
    RabbetSupportContext context{.executor = executor->table.state, .node = view.get()};
    call_package(executor->package, executor->table.supports, context);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Unsupported) throw;
    return error;
  }
  by_node_[node.id] = executor;
  intern(employed_, executor);
  return std::nullopt;
}

}  // namespace rabbet::packages
