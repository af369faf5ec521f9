#include "packages/executors.hpp"

#include <list>
#include <mutex>

#include "base/algorithm.hpp"
#include "base/error.hpp"
#include "packages/collective.hpp"
#include "packages/host.hpp"

namespace rabbet::packages {
namespace {

std::string_view name_of(const Executor& executor) { return executor.table.name; }

const Implementation* find_declaration(const Executor& executor, std::string_view name) {
  const auto found = std::ranges::find_if(executor.operators, [&](const Implementation& declared) {
    return declared.table.name != nullptr && declared.table.name == name;
  });
  return found != executor.operators.end() ? &*found : nullptr;
}

/// What is wrong with an executor's table, whatever its manifest says.
std::optional<std::string_view> defect_of(const RabbetExecutor& table) {
  if (table.supports == nullptr || table.prepare == nullptr || table.launch == nullptr ||
      table.release == nullptr)
    return "lacks one of supports, prepare, launch and release";
  if (table.memory != RABBET_HOST_MEMORY) return "needs its tensors in memory that is not the host's";
  if (table.operator_count > 0 && table.operators == nullptr) return "lacks its operators";
  return std::nullopt;
}

/// The same for an operator that the manifest gives it.
std::optional<std::string_view> shortfall(const Executor& executor, std::string_view name) {
  const RabbetExecutor& table = executor.table;
  if (is_collective(name))
    return 0 <= table.rank && table.rank < table.rank_count ? std::nullopt : std::optional("a rank");
  const Implementation* declared = find_declaration(executor, name);
  if (declared == nullptr || declared->table.shape == nullptr) return "a shape function";
  if (!declared->has_names()) return "a name for each input, output and attribute";
  return std::nullopt;
}

/// A library's executors, from `initialize` to `finalize`.
class Plugin {
 public:
  Plugin(const std::string& package, const std::filesystem::path& path, const Manifest& manifest,
         ExecutorOptions options)
      : open_(package, path, manifest), options_(std::move(options)) {
    const RabbetExecutorPlugin table = widened(open_.table.executors);
    if (table.initialize == nullptr || table.list == nullptr || table.finalize == nullptr)
      open_.refuse("its table lacks one of initialize, list and finalize");
    state_ = {initialize(table), table.finalize};

    const RabbetExecutor* const* listed = nullptr;
    const std::size_t count = table.list(state_.get(), &listed);
    if (count > 0 && listed == nullptr) open_.refuse("its list of executors is null");
    for (const RabbetExecutor* executor : std::span(listed, count)) add(widened(executor), manifest);
    for (const auto& [name, entry] : manifest.operators) {
      if (entry.executor.empty()) continue;
      if (const auto lacks = shortfall(executor(entry.executor), name))
        open_.refuse(fmt::format("for {}, the executor '{}' lacks {}", name, entry.executor, *lacks));
    }
  }

  const std::filesystem::path& path() const { return open_.path; }
  const ExecutorOptions& options() const { return options_; }

  const Executor& executor(std::string_view name) const {
    const auto found = std::ranges::find(executors_, name, name_of);
    if (found == executors_.end())
      open_.refuse(fmt::format("the executor '{}' is in its manifest, and not in its list", name));
    return *found;
  }

 private:
  void* initialize(const RabbetExecutorPlugin& table) const {
    std::vector<RabbetOption> options;
    for (const auto& [executor, values] : options_) {
      for (const auto& [name, value] : values)
        options.push_back({executor.c_str(), name.c_str(), value.c_str()});
    }
    RabbetInitializeContext context{.option_count = options.size(), .options = options.data()};
    call_package(open_.common.package, table.initialize, context);
    return context.plugin;
  }

  void add(const RabbetExecutor& table, const Manifest& manifest) {
    if (table.name == nullptr) open_.refuse("an executor is null, or lacks its name or its struct_size");
    const auto refuse = [&](std::string_view why) {
      open_.refuse(fmt::format("the executor '{}' {}", table.name, why));
    };
    if (std::ranges::find(executors_, table.name, name_of) != executors_.end()) refuse("is listed twice");
    if (!manifest.has_executor(table.name)) refuse("lacks a line in the manifest");
    if (const auto defect = defect_of(table)) refuse(*defect);
    executors_.push_back({open_.common.package, open_.common.build, table,
                          operators_in({table.operators, table.operator_count}, open_.common)});
  }

  OpenPackage open_;
  ExecutorOptions options_;
  std::shared_ptr<void> state_;  ///< Unlike a unique_ptr, it also finalises a state that is null.
  std::vector<Executor> executors_;
};

}  // namespace

const Implementation& Executor::declaration_of(std::string_view name) const {
  const Implementation* declared = find_declaration(*this, name);
  if (declared == nullptr) unsupported("{}, which the executor '{}' that is in use lacks", name, table.name);
  return *declared;
}

struct ExecutorClaim::Manager {
  /// Never destroyed: a model may outlive the static destructors.
  static Manager& instance() {
    static auto* const manager = new Manager;
    return *manager;
  }

  std::mutex mutex;
  int claims = 0;
  std::list<Plugin> plugins;
};

ExecutorClaim::ExecutorClaim() : manager_(Manager::instance()) {
  const std::scoped_lock lock(manager_.mutex);
  ++manager_.claims;
}

ExecutorClaim::~ExecutorClaim() {
  const std::scoped_lock lock(manager_.mutex);
  if (--manager_.claims > 0) return;
  while (!manager_.plugins.empty()) manager_.plugins.pop_back();
}

const Executor& ExecutorClaim::load(std::string_view name, const std::string& package,
                                    const std::filesystem::path& library, const Manifest& manifest,
                                    const ExecutorOptions& options) const {
  ExecutorOptions own = options;
  std::erase_if(
      own, [&](const auto& entry) { return entry.second.empty() || !manifest.has_executor(entry.first); });

  const std::scoped_lock lock(manager_.mutex);
  const auto loaded = std::ranges::find(manager_.plugins, library, &Plugin::path);
  if (loaded == manager_.plugins.end())
    return manager_.plugins.emplace_back(package, library, manifest, std::move(own)).executor(name);
  if (!own.empty() && own != loaded->options())
    invalid_input(
        "the executor '{}' is in use with other options: give them to the first model that loads it", name);
  return loaded->executor(name);
}

ExecutorTurn::ExecutorTurn(std::span<const Executor* const> executors) {
  try {
    for (const Executor* executor : executors) {
      RabbetEnterContext context{.executor = executor->table.state};
      if (executor->table.enter != nullptr) call_package(executor->package, executor->table.enter, context);
      entered_ = executors.first(entered_.size() + 1);
    }
  } catch (...) {
    leave();
    throw;
  }
}

void ExecutorTurn::leave() const {
  for (std::size_t i = entered_.size(); i-- > 0;) {
    const RabbetExecutor& table = entered_[i]->table;
    if (table.leave != nullptr) table.leave(table.state, has_failed_ ? 1 : 0);
  }
}

}  // namespace rabbet::packages
