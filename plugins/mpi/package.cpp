// The MPI executor's table.

#include <charconv>
#include <cstdlib>
#include <memory>

#include "exchange.hpp"
#include "rabbet/plugin.hpp"

namespace rabbet::mpi {
namespace {

constexpr std::string_view default_timeout = "60";

/// Makes a C function of one that may throw.
template <auto Function, class Context>
RabbetStatus guarded(Context* context) noexcept {
  return plugin::status_of(context->host, [&] { Function(*context); });
}

Job& job_of(void* executor) { return *static_cast<Job*>(executor); }

std::chrono::duration<double> timeout_in(std::span<const RabbetOption> options) {
  const char* inherited = std::getenv("RABBET_MPI_TIMEOUT");  // NOLINT(concurrency-mt-unsafe): none is set.
  std::string_view text = inherited != nullptr && *inherited != '\0' ? inherited : default_timeout;
  for (const RabbetOption& option : options) {
    if (std::string_view(option.name) != "timeout")
      plugin::fail(RABBET_INVALID_INPUT, "there is no option '", option.name, "'; expected 'timeout'");
    text = option.value;
  }
  double seconds = -1;
  const char* end = std::to_address(text.end());
  if (std::from_chars(std::to_address(text.begin()), end, seconds).ptr != end || !(seconds >= 0))
    plugin::fail(RABBET_INVALID_INPUT, "the time-out is '", text, "'; expected seconds, or 0 for none");
  return std::chrono::duration<double>(seconds);
}

void prepare(RabbetPrepareContext& context) {
  context.prepared = new Exchange(job_of(context.executor), *context.collective);
}

void launch(RabbetLaunchContext& context) { static_cast<Exchange*>(context.prepared)->run(context); }

void enter(RabbetEnterContext& context) { job_of(context.executor).enter(); }

struct Plugin {
  RabbetExecutor executor;
  const RabbetExecutor* list = &executor;
};

void initialize(RabbetInitializeContext& context) {
  Job& job = Job::join(timeout_in({context.options, context.option_count}));
  context.plugin = new Plugin{{
      .struct_size = sizeof(RabbetExecutor),
      .name = "mpi",
      .state = &job,
      .memory = RABBET_HOST_MEMORY,
      .rank = job.rank(),
      .rank_count = job.rank_count(),
      .supports = [](RabbetSupportContext*) -> RabbetStatus { return RABBET_OK; },
      .prepare = guarded<prepare>,
      .launch = guarded<launch>,
      .release = [](void*, void* prepared) { delete static_cast<Exchange*>(prepared); },
      .enter = guarded<enter>,
      .leave = [](void* executor, std::int32_t failed) { job_of(executor).leave(failed != 0); },
  }};
}

constexpr RabbetExecutorPlugin table{
    .struct_size = sizeof table,
    .initialize = guarded<initialize>,
    .list = [](void* plugin, const RabbetExecutor* const** executors) -> std::size_t {
      *executors = &static_cast<Plugin*>(plugin)->list;
      return 1;
    },
    .finalize = [](void* plugin) { delete static_cast<Plugin*>(plugin); },
};

}  // namespace
}  // namespace rabbet::mpi

// clang-format off
RABBET_EXECUTOR_PACKAGE(
    RABBET_EXECUTES("mpi", "rabbet.AllGather")
    RABBET_EXECUTES("mpi", "rabbet.AllReduce")
    RABBET_EXECUTES("mpi", "rabbet.AllToAll")
    RABBET_EXECUTES("mpi", "rabbet.Broadcast")
    RABBET_EXECUTES("mpi", "rabbet.Rank")
    RABBET_EXECUTES("mpi", "rabbet.Receive")
    RABBET_EXECUTES("mpi", "rabbet.Reduce")
    RABBET_EXECUTES("mpi", "rabbet.ReduceScatter")
    RABBET_EXECUTES("mpi", "rabbet.Send")
    RABBET_EXECUTES("mpi", "com.microsoft.AllGather")
    RABBET_EXECUTES("mpi", "com.microsoft.AllReduce")
    RABBET_EXECUTES("mpi", "com.microsoft.AllToAll"),
    &rabbet::mpi::table);
// clang-format on
